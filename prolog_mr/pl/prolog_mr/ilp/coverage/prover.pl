:- module(prolog_mr_coverage_prover,
          [ part_cover/7                % +Engine, +Memo, +Part, +Type, +Candidates, +Max, -Covered
          ]).
:- use_module(library(apply), [foldl/4]).
:- use_module(bitset, [bitset_member/2, list_bitset/2]).
:- use_module(examples, [all_examples/4, example_groups/6, group_members/3]).
:- use_module(memo, [live_part/2, part_member/4, part_state/4, set_part_state/4]).
:- use_module(spread, [prove_examples/7]).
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
    ;   live_part(Part, info(Effect, View, _, _)),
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
        prove_groups(Effect, Groups, Part, Type, Open, Work, Tried, Found)
    ->  live_part(Part, _)
    ;   prove_examples(Engine, Part, Type, Open, Room, Tried, Found)
    ).

prove_groups(safe, Groups, Part, Type, _, Work, -1, Found) :-
    Groups = groups(_, Leaders),
    popcount(Leaders) =< 4*Work + 32,
    findall(Leader, part_member(Part, Type, Leaders, Leader), Covered),
    foldl(add_group(Groups), Covered, 0, Found).
prove_groups(risky, Groups, Part, Type, Open, Work, Tried, Found) :-
    Groups = groups(_, Leaders),
    popcount(Leaders) =< Work,
    findall(Leader,
            ( bitset_member(Leaders, Leader),
              group_members(Groups, Leader, Members),
              Members /\ Open =\= 0
            ),
            Needed),
    list_bitset(Needed, Set),
    findall(Leader, part_member(Part, Type, Set, Leader), Covered),
    foldl(add_group(Groups), Needed, Open, Tried),
    foldl(add_group(Groups), Covered, 0, Found).

add_group(Groups, Leader, Set0, Set) :-
    group_members(Groups, Leader, Members),
    Set is Set0 \/ Members.
