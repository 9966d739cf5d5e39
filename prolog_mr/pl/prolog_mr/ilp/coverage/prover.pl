:- module(prolog_mr_coverage_prover,
          [ part_cover/8                % +Engine, +Memo, +Part, ?Source, +Type, +Candidates, +Max,
          ]).                           % -Covered
:- use_module(library(apply), [foldl/4]).
:- use_module(bitset, [bitset_list/2, bitset_member/2, list_bitset/2]).
:- use_module(compile, [code_effect/2, part_code/4]).
:- use_module(examples, [all_examples/4, example_groups/6, group_members/3, part_view/3]).
:- use_module(memo, [part_state/5, set_part_state/5]).
:- use_module(slices, [prove_set/7]).
:- use_module(spread, [prove_examples/7]).
:- set_prolog_flag(optimise, true).

/** <module> Proving a part on the examples it has not been tried on

A safe part may be tried on any example, in any order. A risky one is tried on
at least the examples that a plain proof would reach, so that no error is
missed, and on none but the candidates.
*/

%!  part_cover(+Engine, +Memo, +Part, ?Source, +Type, +Candidates, +Max, -Covered) is semidet.
%
%   Covered are the Candidates that satisfy Part. Fails if they are more than
%   Max, an integer or `inf`. Source is as for part_code/4. If it is unbound, Memo
%   holds it as source(Part).

part_cover(Engine, Memo, Part, Source, Type, Candidates, Max, Covered) :-
    (   part_state(Part, Type, Untried, Known0, _)
    ->  true
    ;   all_examples(Engine, Memo, Type, Untried),
        Known0 = 0
    ),
    Open is Candidates /\ Untried,
    (   Open == 0
    ->  Known = Known0
    ;   (   var(Source)
        ->  trie_lookup(Memo, source(Part), Source)
        ;   true
        ),
        part_code(Engine, Memo, Source, Code),
        code_effect(Code, Effect),
        room(Max, Effect, Candidates, Known0, Open, Room),
        prove(Engine, Memo, Source, Code, Type, Open, Room, Tried, Found),
        Left is Untried /\ \Tried,
        Known is Known0 \/ Found,
        set_part_state(Part, Type, Left, Known, Memo)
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

prove(Engine, Memo, Source, Code, Type, Open, Room, Tried, Found) :-
    Source = source(_, Head, Literals),
    (   part_view(Head, Literals, View),
        Work is popcount(Open),
        example_groups(Engine, Memo, Type, View, Work, Groups),
        code_effect(Code, Effect),
        leaders(Effect, Groups, Open, Work, Leaders, Tried)
    ->  prove_set(Engine, Code, Type, Leaders, inf, _, Covered),
        add_groups(Covered, Groups, 0, Found)
    ;   prove_examples(Engine, Source-Code, Type, Open, Room, Tried, Found)
    ).

% Proving Leaders settles the examples Tried, and takes less than Work proofs or little more.
leaders(safe, groups(_, Leaders), _, Work, Leaders, -1) :-
    popcount(Leaders) =< 4*Work + 32.
leaders(risky, Groups, Open, Work, Needed, Tried) :-
    Groups = groups(_, Leaders),
    popcount(Leaders) =< Work,
    findall(Leader,
            ( bitset_member(Leaders, Leader),
              group_members(Groups, Leader, Members),
              Members /\ Open =\= 0
            ),
            List),
    list_bitset(List, Needed),
    add_groups(Needed, Groups, Open, Tried).

add_groups(Leaders, Groups, Set0, Set) :-
    bitset_list(Leaders, List),
    foldl(add_group(Groups), List, Set0, Set).

add_group(Groups, Leader, Set0, Set) :-
    group_members(Groups, Leader, Members),
    Set is Set0 \/ Members.
