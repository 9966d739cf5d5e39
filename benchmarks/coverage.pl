/* The Prolog side of coverage.py. Arguments are one of

       generate STEM
       plain STEM CLAUSES
       engine STEM CLAUSES WORKERS PROCESSES

   The last two print the number of examples covered, and the seconds taken.
*/

:- use_module(library(prolog_mr)).
:- use_module(library(prolog_mr/ilp)).
:- use_module(library(prolog_mr/ilp/problem/problem), [problem_declaration/2, problem_module/2]).
:- initialization(main, main).

main([generate, Stem]) :-
    load_problem(Stem, Problem),
    set_random(seed(1)),
    forall(limit(500, distinct(Clause, ( repeat, random_clause(Problem, Clause) ))),
           \+ \+ ( numbervars(Clause, 0, _, [singletons(true)]),
                   format('~W.~n', [Clause, [quoted(true), numbervars(true)]])
                 )).
main([plain, Stem, File]) :-
    load_problem(Stem, Problem),
    problem_module(Problem, Module),
    read_file_to_terms(File, Clauses, []),
    report(Total, aggregate_all(count, ( member(Clause, Clauses), covers(Module, Clause) ), Total)).
main([engine, Stem, File, WorkersText, ProcessesText]) :-
    atom_number(WorkersText, Workers),
    atom_number(ProcessesText, Processes),
    init_interface([workers(Workers), processes(Processes)]),
    load_problem(Stem, Problem),
    read_file_to_terms(File, Clauses, []),
    report(Total,
           ( coverage(Problem, Clauses, Covers),
             aggregate_all(sum(Pos + Neg), member(cover(Pos, Neg), Covers), Total)
           )).

report(Total, Goal) :-
    get_time(Start),
    call(Goal),
    get_time(End),
    Seconds is End - Start,
    format('~d ~6f~n', [Total, Seconds]).

covers(Module, (Head :- Body)) :-
    Module:example(_, _, Example),
    \+ \+ ( Example = Head,
            call_with_depth_limit(Module:Body, 10, Reached),
            Reached \== depth_limit_exceeded
          ).

% Two to four literals that obey the modes. Variables are kept as Type-Variable.
random_clause(Problem, (Head :- Body)) :-
    once(problem_declaration(Problem, mode(head, _, HeadMode))),
    HeadMode =.. [Name|Places],
    maplist([+Type, Variable, Type-Variable]>>true, Places, Variables, Known),
    Head =.. [Name|Variables],
    random_between(2, 4, Length),
    length(Literals, Length),
    foldl(random_literal(Problem), Literals, Known, _),
    comma_list(Body, Literals).

random_literal(Problem, Literal, Known0, Known) :-
    problem_module(Problem, Module),
    findall(Mode, problem_declaration(Problem, mode(body, _, Mode)), Modes),
    random_permutation(Modes, Shuffled),
    member(Mode, Shuffled),
    Mode =.. [Name|Places],
    same_length(Places, Values),
    Fact =.. [Name|Values],
    predicate_property(Module:Fact, defined),
    findall(Values, Module:Fact, Table),
    random_member(Values, Table),
    foldl(argument(Known0), Places, Values, Arguments, Known0, Known),
    !,
    Literal =.. [Name|Arguments].

argument(Inputs, +Type, _, Variable, Known, Known) :-
    include([Other-_]>>(Other == Type), Inputs, Choices),
    random_member(_-Variable, Choices).
argument(Inputs, -Type, _, Variable, Known0, Known) :-
    (   maybe(0.3),
        argument(Inputs, +Type, _, Variable, Known0, Known)
    ->  true
    ;   Known = [Type-Variable|Known0]
    ).
argument(_, '#'(_), Value, Value, Known, Known).
