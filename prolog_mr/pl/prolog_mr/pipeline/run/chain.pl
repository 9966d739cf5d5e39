:- module(prolog_mr_chain,
          [ chain_goal//6,              % +Ops, ?In, -Out, ?Tag, -Goal, -Solutions
            wrapped/4                   % +Wrap, ?Tag, ?Value, -Wrapped
          ]).
:- use_module(library(lists), [append/3, member/2]).
:- use_module(library(pairs), [pairs_values/2]).
:- use_module('../../team/kernel', [closure_call/4]).
:- use_module('../../python/seals', []).
:- use_module('../plan/wording', [step_error/2, step_failed/2]).

:- set_prolog_flag(optimise, true).

/** <module> Steps compiled into one clause body

A chain is a list of at(Path, Written)-Op pairs. Op is a narrow operation of
graph.pl, or one of those below with which the executor writes and reads
shuffles. Of those, own(Goal) calls a predicate of ours. Path and Written
name the step in errors.
*/

%!  chain_goal(+Ops, ?In, -Out, ?Tag, -Goal, -Solutions)// is det.
%
%   Each solution of Goal binds Out to one of the items that Ops make of In.
%   Solutions is `many` if there can be more than one. Tag is the item's place
%   in the order, for the operations that pass it on. The list holds the
%   `Variable=Value` bindings of Goal's constants.

chain_goal([], Item, Item, _, true, one) -->
    [].
chain_goal([_-retag|Ops], In, Out, _, (In = Tag-Item, Rest), Solutions) -->
    !,
    chain_goal(Ops, Item, Out, Tag, Rest, Solutions).
chain_goal([At-Op|Ops], In, Out, Tag, (First, Rest), Solutions) -->
    op_goal(Op, At, In, Middle, Tag, First),
    chain_goal(Ops, Middle, Out, Tag, Rest, Later),
    { multiplies(Op) -> Solutions = many ; Solutions = Later }.

multiplies(flat_map(_)).
multiplies(matches(_)).
multiplies(probe(_, table(_, many), _)).

op_goal(map(G, OnFailure), At, In, Out, _, ( Call -> true ; Failed )) -->
    call_goal(G, [In, Out], Call),
    on_failure(OnFailure, At, In, Failed).
op_goal(map_values(G, OnFailure), At, In, Key-Value, _, ( Pair, ( Call -> true ; Failed ) )) -->
    pair_goal(At, In, Key, Value0, Pair),
    call_goal(G, [Value0, Value], Call),
    on_failure(OnFailure, At, In, Failed).
op_goal(filter(G), _, Item, Item, _, ( Call -> true )) -->
    call_goal(G, [Item], Call).
op_goal(filter_keys(G), At, Item, Item, _, ( Pair, ( Call -> true ) )) -->
    pair_goal(At, Item, Key, _, Pair),
    call_goal(G, [Key], Call).
op_goal(flat_map(G), _, In, Out, _, Call) -->
    call_goal(G, [In, Out], Call).
op_goal(keys, At, In, Key, _, Pair) -->
    pair_goal(At, In, Key, _, Pair).
op_goal(values, At, In, Value, _, Pair) -->
    pair_goal(At, In, _, Value, Pair).
op_goal(type, _, Item, Item, _, true) -->
    [].
op_goal(simplified, _, In, Out, _, prolog_mr_seals:simplified(In, Out)) -->
    [].
op_goal(tally(_, Counter), _, Item, Item, _, prolog_mr_chain:count(Own)) -->
    [Own=Counter].
op_goal(own(G), _, In, Out, _, Call) -->
    call_goal(G, [In, Out], Call).
op_goal(prefilter(G, Focus, Guard), _, Item, Item, _, \+ ( Fits, Rejected )) -->
    { focus(Focus, Guard, Item, Argument, Fits),
      Rejected = (\+ catch(Call, error(_, _), true))
    },
    call_goal(G, [Argument], Call).

% Looking up in the table of broadcast.pl. Gives Tag-Match, for `retag`.
op_goal(probe(Join, table(Table, Solutions), Wrap), At, In, Place-(Key-(Left-Right)), Tag,
        Goal) -->
    [Slots=Table, Size=Arity, Where=At],
    { functor(Table, _, Arity),
      (   Wrap == plain
      ->  Place = Key
      ;   Place = Key-Tag
      ),
      (   Solutions == one
      ->  Each = (Rights = [Right])
      ;   Each = lists:member(Right, Rights)
      ),
      unmatched(Join, Rights, Unmatched),
      Goal = ( In = Key-Left,
               term_hash(Key, Hash),
               (   nonvar(Hash)
               ->  Slot is Hash mod Size + 1
               ;   prolog_mr_chain:step_error(Where, instantiation_error)
               ),
               arg(Slot, Slots, Groups),
               (   Groups = [Key-Rights|_]
               ->  true
               ;   memberchk(Key-Rights, Groups)
               ->  true
               ;   Unmatched
               ),
               Each
             )
    }.

% Writing to a shuffle.
op_goal(pair(_, Wrap), At, In, Key-Value, Tag, Pair) -->
    pair_goal(At, In, Key, Value0, Pair),
    { wrapped(Wrap, Tag, Value0, Value) }.
op_goal(as_key(Mark), _, Item, Item-Mark, _, true) -->
    [].
op_goal(keyed_by(G, _, Wrap), At, Item, Key-Value, Tag, ( Call -> true ; Failed )) -->
    { wrapped(Wrap, Tag, Item, Value) },
    call_goal(G, [Item, Key], Call),
    on_failure(error, At, Item, Failed).
op_goal(own_key(Wrap), _, Item, Item-Value, Tag, true) -->
    { wrapped(Wrap, Tag, Item, Value) }.
op_goal(tag_into_key, _, In, (Key-Tag)-Value, _, In = Key-(Tag-Value)) -->
    [].
op_goal(wrap(Wrap), _, Item, Wrapped, Tag, true) -->
    { wrapped(Wrap, Tag, Item, Wrapped) }.

% Reading from a shuffle, whose items are Key-Values.
op_goal(restore, _, In, Key-Values, _, ( In = Key-Tagged, Sort )) -->
    { Sort = prolog_mr_chain:in_order(Tagged, Values) }.
op_goal(finish(Finish, _), At, In, Key-Value, _, ( In = Key-Values, ( Call -> true ; Failed ) )) -->
    call_goal(Finish, [Values, Value], Call),
    on_failure(error, At, In, Failed).
op_goal(sides(Left, Right), _, In, Key-Sides, _, ( In = Key-Values, Split )) -->
    { Split = prolog_mr_chain:sides(Values, Left, Right, Sides) }.
op_goal(matches(Join), _, In, Key-(Left-Right), _, ( In = Key-(Lefts-Found), Each )) -->
    { unmatched(Join, Rights, Unmatched),
      Each = ( ( Found == [] -> Unmatched ; Rights = Found ),
               prolog_mr_chain:match(Lefts, Rights, Left, Right)
             )
    }.
op_goal(in_both, _, In, Key, _, ( In = Key-Marks, memberchk(l, Marks), memberchk(r, Marks) )) -->
    [].
op_goal(first, _, In, Key, _, In = Key-_) -->
    [].
op_goal(second, _, In, Value, _, In = _-Value) -->
    [].
op_goal(sampled(Fraction, Seed), _, In, Item, _, ( In = Index-Item, Chosen )) -->
    [F=Fraction, S=Seed],
    { Chosen = prolog_mr_chain:chosen(S, Index, F) }.

unmatched(join, _, fail).
unmatched(left_join, Rights, Rights = [@(none)]).

call_goal(Closure, Arguments, Goal, Bindings, Tail) :-
    closure_call(Closure, Arguments, Own, Goal),
    append(Own, Tail, Bindings).

on_failure(skip, _, _, fail) -->
    [].
on_failure(error, At, Item, prolog_mr_chain:step_failed(Where, Item)) -->
    [Where=At].

pair_goal(At, Item, Key, Value, ( nonvar(Item), Item = Key-Value -> true ; Other )) -->
    [Where=At],
    { Other = (   prolog_mr_seals:as_pair(Item, Key, Value)
              ->  true
              ;   prolog_mr_chain:step_error(Where, type_error(pair, Item))
              )
    }.

%!  wrapped(+Wrap, ?Tag, ?Value, -Wrapped) is det.

wrapped(plain, _, Value, Value).
wrapped(tagged, Tag, Value, Tag-Value).
wrapped(tagged(Branch), Tag, Value, (Branch-Tag)-Value).
wrapped(side(Side, Wrap), Tag, Value, Sided) :-
    wrapped(Wrap, Tag, Value, Inner),
    Sided =.. [Side, Inner].

%   focus(+Focus, +Guard, ?Item, -Argument, -Fits): an item that a shuffle or a
%   library reducer would refuse does not fit, and is left for them to report.
focus(item, _, Item, Item, ground(Item)) :-
    !.
focus(Focus, Guard, Item, Argument, ( nonvar(Item), Item = Key-Value, ground(Key), Test )) :-
    focus_argument(Focus, Key, Value, Argument),
    guard(Guard, Value, Test).

focus_argument(key, Key, _, Key).
focus_argument(pair_key, Key, _, Key-_).
focus_argument(left, Key, Value, Key-(Value-_)).
focus_argument(right, Key, Value, Key-(_-Value)).

guard(any, _, true).
guard(numbers, Value, ( number(Value), abs(Value) < 1.0e150 )).

                 /*******************************
                 *     CALLED BY THE CHAINS     *
                 *******************************/

:- public count/1, in_order/2, sides/4, match/4, chosen/3.

count(Counter) :-
    arg(1, Counter, Count),
    Next is Count + 1,
    nb_setarg(1, Counter, Next).

in_order(Tagged, Values) :-
    keysort(Tagged, Sorted),
    pairs_values(Sorted, Values).

sides(Values, LeftOrder, RightOrder, Lefts-Rights) :-
    split_sides(Values, Lefts0, Rights0),
    side_in_order(LeftOrder, Lefts0, Lefts),
    side_in_order(RightOrder, Rights0, Rights).

split_sides([], [], []).
split_sides([Sided|Values], Lefts, Rights) :-
    (   Sided = l(Value)
    ->  Lefts = [Value|Lefts1],
        split_sides(Values, Lefts1, Rights)
    ;   Sided = r(Value),
        Rights = [Value|Rights1],
        split_sides(Values, Lefts, Rights1)
    ).

side_in_order(plain, Values, Values).
side_in_order(tagged, Tagged, Values) :-
    in_order(Tagged, Values).

match(Lefts, Rights, Left, Right) :-
    (   Rights = [Right]
    ->  member(Left, Lefts)
    ;   member(Left, Lefts),
        member(Right, Rights)
    ).

%   A mix of 32-bit multiplications and shifts, so that the choice depends on
%   nothing but the seed and the item's index.
chosen(Seed, Index, Fraction) :-
    mix(Seed, A),
    mix(A xor (Index >> 32), B),
    mix(B + Index, C),
    mix(C xor A, D),
    D < Fraction * 0x100000000.

mix(Expression, Mixed) :-
    X is (Expression + 0x1e3779b9) /\ 0xffffffff,
    Y is ((X xor (X >> 16)) * 0x45d9f3b) /\ 0xffffffff,
    Z is ((Y xor (Y >> 16)) * 0x45d9f3b) /\ 0xffffffff,
    Mixed is Z xor (Z >> 16).
