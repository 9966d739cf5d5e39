:- module(prolog_mr_induce_commands,
          [ induce_theory/2,            % +Strategy, -Clauses
            construct_features/1,       % -Clauses
            saturate/1,                 % +Number
            reduce_bottom/1,            % -Clause
            add_hypothesis/0,
            hypothesis_cover/2,         % +Type, -Count
            write_file/3                % +File, +Mode, :Goal
          ]).
:- use_module(library(apply), [include/3]).
:- use_module(library(error), [existence_error/2, must_be/2]).
:- use_module(library(lists), [member/2, reverse/2]).
:- use_module('../ilp/coverage/bitset', [bitset_member/2]).
:- use_module('../ilp/coverage/engine', [clause_cover/7, example_set/3]).
:- use_module('../ilp/coverage/plain', [clause_literals/3]).
:- use_module('../ilp/learn/covering', [learn_task/3]).
:- use_module('../ilp/learn/task', [task_engine/2]).
:- use_module('../ilp/problem/problem', [problem_example/4]).
:- use_module('../ilp/problem/theory', [with_candidate/3]).
:- use_module('../ilp/problem/vocabulary', [publish/2]).
:- use_module(display, [display_topic/1]).
:- use_module(layout, [print_clause/1]).
:- use_module(session).
:- autoload('../ilp/learn/steps', [reduce_seed/4, seed_bottom_clause/3]).

:- meta_predicate write_file(+, +, 0).

/** <module> The commands of a script that run the learner
*/

%!  induce_theory(+Strategy, -Clauses:list) is det.
%
%   Add rules for the positives left, and show the theory. Clauses has every
%   rule and seed of the session, the newest first.

induce_theory(Strategy, Clauses) :-
    get_time(Start),
    positives_left(Left),
    with_task(Left, Task, learn_task(Task, [strategy(Strategy), ruled_out(true)], Learned)),
    Learned = learned(New, Built, Status),
    add_rules(New),
    get_time(End),
    Seconds is End - Start,
    recorded_output(( display_topic(theory),
                      format('[time taken] [~w]~n', [Seconds]),
                      format('[total clauses constructed] [~d]~n', [Built])
                    )),
    pass_on_interrupt(Status),
    session_rules(Rules),
    findall(Clause, ( member(Rule, Rules), arg(1, Rule, Clause) ), Oldest),
    reverse(Oldest, Clauses).

pass_on_interrupt(Status) :-
    (   Status == interrupted
    ->  throw(prolog_mr(interrupted))
    ;   true
    ).

recorded_output(Goal) :-
    with_output_to(string(Text), Goal),
    write(Text),
    (   session_setting(record, true),
        session_setting(recordfile, File)
    ->  write_file(File, append, write(Text))
    ;   true
    ).

%!  write_file(+File, +Mode, :Goal) is det.
%
%   Write, or append, what Goal prints. If Goal raises an error, File is not touched.

write_file(File, Mode, Goal) :-
    with_output_to(string(Text), Goal),
    setup_call_cleanup(open(File, Mode, Stream, [encoding(utf8)]),
                       write(Stream, Text),
                       close(Stream)).

%!  construct_features(-Clauses:list) is det.

construct_features(Clauses) :-
    positives_left(Left),
    with_task(Left, Task, learn_task(Task, [strategy(features)], learned(Found, _, Status))),
    include(subsumes_term(feature(_, _)), Found, Features),
    remember(features, Features),
    recorded_output(display_topic(features)),
    pass_on_interrupt(Status),
    findall(Clause, member(feature(_, Clause), Features), Clauses).

%!  saturate(+Number) is det.
%!  reduce_bottom(-Clause) is det.
%!  add_hypothesis is det.
%
%   The steps of `induce`, one at a time.

saturate(Number) :-
    must_be(positive_integer, Number),
    session_problem(Problem),
    (   problem_example(Problem, pos, Number, Example)
    ->  true
    ;   existence_error(positive_example, Number)
    ),
    (   with_task(all, Task, seed_bottom_clause(Task, Number, Bottom))
    ->  true
    ;   Bottom = Example
    ),
    remember(seed, Number),
    remember(bottom, Bottom),
    publish(seed, Example),
    publish(bottom, Bottom),
    clause_literals(Bottom, _, Body),
    length([_|Body], Length),
    format('[sat] [~d]~n[~w]~n', [Number, Example]),
    display_topic(bottom),
    format('[literals] [~d]~n', [Length]).

reduce_bottom(Clause) :-
    earlier(seed, 'sat/1', Number),
    positives_left(Left),
    with_task(all, Task, reduce_seed(Task, Number, Left, best(Clause, Pos, Neg, Built))),
    remember(hypothesis, Clause),
    recorded_output(( format('[reduce]~n[clauses constructed] [~d]~n[best clause]~n', [Built]),
                      print_clause(Clause),
                      format('[pos cover = ~d neg cover = ~d]~n', [Pos, Neg])
                    )).

add_hypothesis :-
    earlier(hypothesis, reduce, Clause),
    add_rules([rule(Clause)]).

%!  hypothesis_cover(+Type, -Count) is det.
%
%   Print the examples of Type that the last clause from reduce_bottom/1 covers.

hypothesis_cover(Type, Count) :-
    earlier(hypothesis, reduce, Clause),
    session_problem(Problem),
    session_module(Module),
    clause_literals(Clause, Head, Literals),
    with_task(all, Task,
              ( task_engine(Task, Engine),
                example_set(Engine, Type, All),
                with_candidate(Module, Clause,
                               clause_cover(Engine, Type, Head, Literals, All, inf, Covered))
              )),
    forall(( bitset_member(Covered, Number), problem_example(Problem, Type, Number, Example) ),
           print_clause(Example)),
    Count is popcount(Covered),
    format('[examples covered] [~d]~n', [Count]).

earlier(Name, Command, Value) :-
    (   recall(Name, Value)
    ->  true
    ;   throw(error(ilp(command_first(Command)), _))
    ).

:- multifile prolog:error_message//1.

prolog:error_message(ilp(command_first(Command))) -->
    [ 'This command needs the result of ~w. Call that first.'-[Command] ].
