:- module(prolog_mr_coverage_plain,
          [ plain_cover/7,              % +Engine, +Type, +Head, +Literals, +Candidates, +Max, -Set
            clause_literals/3,          % +Clause, -Head, -Literals
            conjunction/2,              % +Literals, -Body
            proving/3                   % +Clause, +Example, :Goal
          ]).
:- use_module(library(error), [must_be/2]).
:- use_module(bitset, [bitset_list/2, list_bitset/2]).
:- use_module(fields, [engine_depth/2, engine_examples/2, engine_module/2]).
:- use_module(shield, [shielded/1]).

:- meta_predicate
    proving(+, +, 0).

/** <module> Proof with no shortcuts

This is the definition of coverage, which the rest of the engine must agree
with. It also runs whatever the rest cannot: impure clauses, and any clause that
has raised an error, to find the example that raises it first.
*/

%!  plain_cover(+Engine, +Type, +Head, +Literals, +Candidates, +Max, -Covered) is semidet.
%
%   As clause_cover/7, by one proof for each candidate in ascending order.

plain_cover(Engine, Type, Head, Literals, Candidates, Max, Covered) :-
    conjunction(Literals, Body),
    bitset_list(Candidates, Ns),
    once(shielded(covered(Ns, Engine, Type, (Head :- Body), 0, Max, Found))),
    list_bitset(Found, Covered).

covered([], _, _, _, _, _, []).
covered([N|Ns], Engine, Type, Clause, Count0, Max, Found) :-
    (   proves(Engine, Type, Clause, N)
    ->  Count is Count0 + 1,
        Count =< Max,
        Found = [N|Rest]
    ;   Count = Count0,
        Found = Rest
    ),
    covered(Ns, Engine, Type, Clause, Count, Max, Rest).

proves(Engine, Type, (Head :- Body), N) :-
    engine_module(Engine, Module),
    engine_examples(Engine, Examples),
    engine_depth(Engine, Depth),
    call(Examples, N, Type, Example),
    proving((Head :- Body), Example,
            \+ \+ ( Example = Head,
                    call_with_depth_limit(Module:Body, Depth, Reached),
                    Reached \== depth_limit_exceeded
                  )).

%!  conjunction(+Literals:list, -Body) is det.

conjunction([], true).
conjunction([Literal|Literals], Body) :-
    (   Literals == []
    ->  Body = Literal
    ;   Body = (Literal, Rest),
        conjunction(Literals, Rest)
    ).

%!  clause_literals(+Clause, -Head, -Literals:list) is det.
%
%   Literals are the conjuncts of Clause's body. A fact has none.

clause_literals(Clause, Head, Literals) :-
    must_be(callable, Clause),
    (   Clause = (Head :- Body)
    ->  (   Body == true
        ->  Literals = []
        ;   conjuncts(Body, Literals)
        )
    ;   Head = Clause,
        Literals = []
    ).

conjuncts(Body, Literals) :-
    (   nonvar(Body),
        Body = (First, Rest)
    ->  Literals = [First|Others],
        conjuncts(Rest, Others)
    ;   Literals = [Body]
    ).

%!  proving(+Clause, +Example, :Goal) is nondet.
%
%   As Goal, but an error says that it was raised by Clause on Example.
%   Clause is `bottom` while Example is being saturated.

proving(Clause, Example, Goal) :-
    catch(Goal, error(Formal, Context),
          throw(error(Formal, proving(Clause, Example, Context)))).

:- multifile prolog:message//1.

prolog:message(error(Formal, Where)) -->
    { nonvar(Where),
      Where = proving(Clause, Example, Context),
      copy_term_nat(Clause-Example, Named),
      numbervars(Named, 0, _),
      Named = NamedClause-NamedExample,
      Style = [quoted(true), numbervars(true), spacing(next_argument)]
    },
    prolog:translate_message(error(Formal, Context)),
    (   { Clause == bottom }
    ->  [ nl, 'while building the bottom clause of the example ~W'-[NamedExample, Style] ]
    ;   [ nl, 'while proving the example ~W'-[NamedExample, Style],
          nl, 'with the clause ~W'-[NamedClause, Style]
        ]
    ).
