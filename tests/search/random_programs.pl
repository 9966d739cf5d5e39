:- module(random_programs, [random_program/3]).
:- encoding(utf8).
:- use_module(library(clpfd), []).

/** <module> Random programs with choices, cuts, conditions and errors

Every predicate is Name(In, Out) on small integers, and calls only those before it, or itself on a
smaller number.
*/

%!  random_program(+Seed, +Module, -Top) is det.
%
%   Replaces the program in Module. Top names its last predicate.

random_program(Seed, Module, Top) :-
    set_random(seed(Seed)),
    forall(( current_predicate(Module:Name/2), sub_atom(Name, 0, _, _, шаг) ),
           abolish(Module:Name/2)),
    retractall(Module:'表'(_, _)),
    forall(between(1, 12, _),
           ( random_between(0, 3, A), random_between(0, 6, B), assertz(Module:'表'(A, B)) )),
    foldl(add_predicate(Seed, Module), [1, 2, 3, 4], [], [Top|_]).

add_predicate(Seed, Module, Number, Known, [Name|Known]) :-
    format(atom(Name), 'шаг🙂~d_~d', [Number, Seed]),
    random_member(Kind, [plain, plain, plain, recursive, committed]),
    clauses(Kind, Name, Known, Clauses),
    forall(member(Clause, Clauses), assertz(Module:Clause)).

clauses(plain, Name, Known, Clauses) :-
    random_between(1, 3, Count),
    length(Clauses, Count),
    maplist(plain_clause(Name, Known), Clauses).
clauses(recursive, Name, _, Clauses) :-
    Base =.. [Name, A, B],
    Head =.. [Name, In, Out],
    Call =.. [Name, Less, Middle],
    body(1, [], A, B, First),
    body(1, [], Middle, Out, Last),
    random_permutation([(Base :- First), (Head :- In > 0, Less is min(In, 3) - 1, Call, Last)],
                       Clauses).
clauses(committed, Name, Known, [?=>(Head, (In > Limit, !, First)), (Other => Second)]) :-
    Head =.. [Name, In, Out],
    random_member(Pattern, [_, _, _, 1]),
    Other =.. [Name, Pattern, B],
    random_between(0, 4, Limit),
    body(2, Known, In, Out, First),
    body(2, Known, Pattern, B, Second).

plain_clause(Name, Known, (Head :- Body)) :-
    random_member(In, [_, _, _, _, 1, 2]),
    Head =.. [Name, In, Out],
    body(2, Known, In, Out, Body).

body(0, Known, In, Out, Goal) :-
    !,
    (   Known \== [],
        maybe(0.4)
    ->  random_member(Name, Known),
        random_member(Goal, [Call, Call, call(Name, In, Out)]),
        Call =.. [Name, In, Out]
    ;   simple(In, Out, Goal)
    ).
body(Depth, Known, In, Out, Goal) :-
    Lower is Depth - 1,
    test(In, Test),
    test(Middle, Later),
    random_member(Goal-Parts,
                  [ (A, B)-Chain, (A, B)-Chain, (A, B)-Chain, (A ; B)-Both, (A ; B)-Both,
                    (A, Later, B)-Chain, (A, Later, !, B)-Chain, (Test, !, A)-[A/In/Out],
                    (A, ( Later -> ! ; true ), B)-Chain, (A, ! ; B)-Both,
                    (Test -> A ; B)-Both, (A -> B)-Chain, (A, Later -> B ; Out = In)-Chain,
                    (A, Later *-> B ; Out = 0)-Chain, (\+ (A, Later), B)-[A/In/Middle, B/In/Out],
                    (once(A), B)-Chain, (call((A, !)) ; B)-Both,
                    catch(A, oops(Out), true)-[A/In/Out], catch(A, _, Out = 1)-[A/In/Out],
                    (findall(Middle, A, All), member(Out, All))-[A/In/Middle]
                  ]),
    Chain = [A/In/Middle, B/Middle/Out],
    Both = [A/In/Out, B/In/Out],
    maplist(part(Lower, Known), Parts).

part(Depth, Known, Goal/In/Out) :-
    body(Depth, Known, In, Out, Goal).

simple(In, Out, Goal) :-
    random_between(0, 6, N),
    (   maybe(0.04)
    ->  random_member(Goal, [ ( In =:= N -> throw(oops(In)) ; Out = In ), Out is 6 // abs(In - N) ])
    ;   random_member(Goal,
                      [ between(0, N, Out), between(In, 4, Out), member(Out, [N, In, 3]),
                        select(Out, [1, In, N], _), nth1(Out, [a, b, a], a), '表'(In, Out),
                        '表'(Out, _), Out is (In + N) mod 7, Out = In,
                        permutation([In, N, 2], [Out|_]), maplist(between(0, 1), [Out, _]),
                        ( between(1, 60, X), X mod 19 =:= N, Out is X mod 7 ),
                        ( dif(Out, In), between(0, 2, Out) ),
                        ( findall(K-V, ( between(0, 6, K), between(0, 2, V) ), Pairs),
                          member(In-Out, Pairs)
                        ),
                        clpfd:( ins([X, Y], ..(0, 2)), #\=(X + Y, In), labeling([ff, down], [X, Y]),
                                Out is X + Y
                              )
                      ])
    ).

test(X, Test) :-
    random_between(0, 5, N),
    random_member(Test, [X > N, X =< N, X =\= N, X mod 2 =:= 0, \+ '表'(X, N)]).
