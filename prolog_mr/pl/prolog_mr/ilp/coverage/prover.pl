:- module(prolog_mr_prover,
          [ part_cover/7,               % +Engine, +Memo, +Part, +Type, +Candidates, +Max, -Covered
            prove_examples/7,           % +Engine, +Part, +Type, +Set, +Max, -Tried, -Covered
            prove_set/6                 % +Part, +Type, +Set, +Max, -Tried, -Covered
          ]).
:- use_module(library(apply), [foldl/4]).
:- use_module(bitset, [bitset_member/2, list_bitset/2]).
:- use_module(examples, [all_examples/4, example_groups/6, group_members/4]).
:- use_module(memo, [part_info/3, part_member/4, part_state/4, set_part_state/4]).
:- set_prolog_flag(optimise, true).

/** <module> Proving a part on the examples it has not been tried on

A safe part may be tried on any example, in any order. A risky one is tried on
at least the examples that a plain proof would reach, so that no error is
missed, and on none but the candidates.
*/

%!  part_cover(+Engine, +Memo, +Part, +Type, +Candidates, +Max, -Covered) is semidet.
%
%   Covered are the Candidates that satisfy Part. Fails if they are more than
%   Max, an integer or `inf`.
%
%   @error existence_error(part, Part) if the memo was dropped meanwhile.

part_cover(Engine, Memo, Part, Type, Candidates, Max, Covered) :-
    (   part_state(Part, Type, Untried, Known0)
    ->  true
    ;   all_examples(Engine, Memo, Type, Untried),
        Known0 = 0
    ),
    Open is Candidates /\ Untried,
    (   Open == 0
    ->  Known = Known0
    ;   live_part(Part, info(Effect, View, _)),
        room(Max, Effect, Candidates, Known0, Open, Room),
        prove(Engine, Memo, Part, Effect-View, Type, Open, Room, Tried, Found),
        Left is Untried /\ \Tried,
        Known is Known0 \/ Found,
        set_part_state(Part, Type, Left, Known)
    ),
    Covered is Candidates /\ Known,
    (   Max == inf
    ->  true
    ;   popcount(Covered) =< Max
    ).

live_part(Part, Info) :-
    (   part_info(Part, _, Known)
    ->  Info = Known
    ;   throw(error(existence_error(part, Part), _))
    ).

% Room is how many more may be covered. Fails if there are too many already.
room(inf, _, _, _, _, inf) :-
    !.
room(Max, safe, Candidates, Known, _, Room) :-
    Room is Max - popcount(Candidates /\ Known),
    Room >= 0.
room(Max, risky, Candidates, Known, Open, Room) :-
    Room is Max - popcount(Candidates /\ Known /\ ((1 << lsb(Open)) - 1)),
    Room >= 0.

prove(Engine, Memo, Part, Effect-View, Type, Open, Room, Tried, Found) :-
    Work is popcount(Open),
    (   View \== whole,
        example_groups(Engine, Memo, Type, View, Work, Groups),
        prove_groups(Effect, Memo, Groups, Part, Type, Open, Work, Tried, Found)
    ->  live_part(Part, _)
    ;   prove_examples(Engine, Part, Type, Open, Room, Tried, Found)
    ).

prove_groups(safe, Memo, Groups, Part, Type, _, Work, -1, Found) :-
    Groups = groups(_, Leaders),
    popcount(Leaders) =< 4*Work + 32,
    findall(Leader, part_member(Part, Type, Leaders, Leader), Covered),
    foldl(add_group(Memo, Groups), Covered, 0, Found).
prove_groups(risky, Memo, Groups, Part, Type, Open, Work, Tried, Found) :-
    Groups = groups(_, Leaders),
    popcount(Leaders) =< Work,
    findall(Leader,
            ( bitset_member(Leaders, Leader),
              group_members(Memo, Groups, Leader, Members),
              Members /\ Open =\= 0
            ),
            Needed),
    list_bitset(Needed, Set),
    findall(Leader, part_member(Part, Type, Set, Leader), Covered),
    foldl(add_group(Memo, Groups), Needed, Open, Tried),
    foldl(add_group(Memo, Groups), Covered, 0, Found).

add_group(Memo, Groups, Leader, Set0, Set) :-
    group_members(Memo, Groups, Leader, Members),
    Set is Set0 \/ Members.

%!  prove_examples(+Engine, +Part, +Type, +Set, +Max, -Tried, -Covered) is det.
%
%   As prove_set/6, but on all workers if that pays.

prove_examples(Engine, Part, Type, Set, Max, Tried, Covered) :-
    prove_set(Part, Type, Set, Max, Tried, Covered),
    live_part(Part, _),
    Engine = _.

%!  prove_set(+Part, +Type, +Set, +Max, -Tried, -Covered) is det.
%
%   Try Part on Set in ascending order, until more than Max are covered.

prove_set(Part, Type, Set, Max, Tried, Covered) :-
    (   (   Max == inf
        ;   popcount(Set) =< Max + 1
        )
    ->  findall(N, part_member(Part, Type, Set, N), Ns),
        list_bitset(Ns, Covered),
        Tried = Set
    ;   findall(N, one_too_many(Part, Type, Set, Max, N), Ns),
        list_bitset(Ns, Covered),
        (   popcount(Covered) > Max
        ->  Tried is Set /\ ((2 << msb(Covered)) - 1)
        ;   Tried = Set
        )
    ).

one_too_many(Part, Type, Set, Max, N) :-
    Counter = room(_),
    nb_setarg(1, Counter, Max),
    part_member(Part, Type, Set, N),
    arg(1, Counter, Room),
    (   Room == 0
    ->  !
    ;   Less is Room - 1,
        nb_setarg(1, Counter, Less)
    ).
