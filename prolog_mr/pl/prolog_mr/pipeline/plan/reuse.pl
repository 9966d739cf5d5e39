:- module(prolog_mr_reuse,
          [ place_caches/5,             % +Nodes0, +Inputs, +Automatic, -Nodes, -Keys
            place_checkpoints/3,        % +Inputs, +Nodes0, -Nodes
            remember_keys/1,            % +Keys
            forget_keys/0
          ]).
:- use_module(library(apply), [foldl/4, foldl/5, maplist/3]).
:- use_module(library(assoc), [assoc_to_values/2, empty_assoc/1, get_assoc/3, put_assoc/4]).
:- use_module(library(lists), [member/2, reverse/2]).
:- use_module('../run/cache', [is_cached/1]).
:- use_module(graph, [node_consumers/2, node_index/2, op_goal/3, op_kind/2]).
:- use_module('../../base/process', [process_count/1]).
:- use_module('../../base/digest', [term_digest/2]).
:- use_module('../../program/fingerprint', [fingerprint/2]).
:- use_module('../../program/reach', [reach_has/2, reachable/2]).
:- autoload(purity, [pure_closure/2]).

/** <module> Deciding which results to keep, in a cache or a checkpoint

A node's Key is a hash of its Id and of the code and inputs that it depends on,
so equal keys mean equal results if the goals are pure. A result is cached for
one of three Reasons:

  - `asked`: the pipeline has a cache step.
  - `shared`: this plan reads it more than once.
  - `loop`: it is pure, an earlier run computed it too, and this run does
    something new with it. That is how the unchanging part of a loop looks.
*/

:- dynamic seen/1.                      % Key, oldest first

%!  place_caches(+Nodes0, +Inputs, +Automatic:boolean, -Nodes, -Keys) is det.
%
%   Nodes has a cache(Key, Reason) after each node worth caching. Inputs pairs
%   the Ids of sources with their hashes. Pass Keys to remember_keys/1 once the
%   plan has run.

place_caches(Nodes0, Inputs, Automatic, Nodes, Keys) :-
    empty_assoc(Empty),
    foldl(add_key(Inputs), Nodes0, Empty, KeyOf),
    node_consumers(Nodes0, Consumers),
    reverse(Nodes0, Backwards),
    foldl(add_needed_whole, Backwards, Empty, Whole),
    Facts = facts(Automatic, KeyOf, Consumers, Whole),
    foldl(with_cache(Facts), Nodes0, Empty-Nodes, _-[]),
    assoc_to_values(KeyOf, Keys).

%   Keys are key(Hash, Purity), where Purity covers all that the node depends on.
add_key(_, node(Id, cache(_, _), [Input], _), KeyOf0, KeyOf) =>
    get_assoc(Input, KeyOf0, Key),
    put_assoc(Id, KeyOf0, Key, KeyOf).
add_key(Inputs, node(Id, Op, InputIds, _), KeyOf0, KeyOf) =>
    maplist(assoc_value(KeyOf0), InputIds, InputKeys),
    maplist(arg(1), InputKeys, Hashes),
    (   op_goal(Op, Goal, Extra)
    ->  closure_state(Goal, Extra, Code)
    ;   Code = none
    ),
    (   memberchk(Id-Input, Inputs)
    ->  Own = Code-Input
    ;   Own = Code
    ),
    (   Id = before(_, _)               % A moved filter.
    ->  term_digest(key(Op, Own, Hashes), Hash)
    ;   variant_sha1(key(Id, Own, Hashes), Hash)
    ),
    (   \+ memberchk(key(_, impure), InputKeys),
        pure_op(Op, Hash)
    ->  Purity = pure
    ;   Purity = impure
    ),
    put_assoc(Id, KeyOf0, key(Hash, Purity), KeyOf).

% A script may have left something on other ranks that the caller's fingerprint does not show.
% The next start of the program may send another, so the key then holds in this process only.
closure_state(Closure, Extra, Fingerprint-Scripts) :-
    Needs = [closure(Closure, Extra)],
    fingerprint(Needs, Fingerprint),
    get_flag('$prolog_mr_scripts', Count),
    (   Count > 0,
        \+ process_count(1),
        reachable(Needs, Reach),
        member(Trait, [impure, dynamic, global(_)]),
        reach_has(Reach, Trait)
    ->  statistics(process_epoch, Started),
        Scripts = Count-Started
    ;   Scripts = 0
    ).

pure_op(_, Hash), seen(Hash) =>
    true.
pure_op(Op, _), op_goal(Op, Goal, Extra) =>
    pure_closure(Goal, Extra).
pure_op(_, _) =>
    true.

assoc_value(Assoc, Key, Value) :-
    get_assoc(Key, Assoc, Value).

%   A cache computes all of its input, so none is put where only a prefix may
%   ever be read.
add_needed_whole(node(Id, Op, Inputs, _), Whole0, Whole) :-
    (   (   memberchk(Op, [take(_), stream])
        ;   ( op_kind(Op, narrow) ; Op == union ),
            \+ get_assoc(Id, Whole0, _)
        )
    ->  Whole = Whole0
    ;   foldl(put_true, Inputs, Whole0, Whole)
    ).

put_true(Id, Assoc0, Assoc) :-
    put_assoc(Id, Assoc0, true, Assoc).

with_cache(Facts, node(Id, Op, Inputs0, Step), Renamed0-Nodes, Renamed-Tail) :-
    Facts = facts(_, KeyOf, _, _),
    get_assoc(Id, KeyOf, key(Key, _)),
    maplist(assoc_value(Renamed0), Inputs0, Inputs),
    (   Op == cache
    ->  Nodes = [node(Id, cache(Key, asked), Inputs, Step)|Tail],
        Output = Id
    ;   automatic_reason(Facts, Id, Op, Reason)
    ->  Output = cached(Id),
        Nodes = [node(Id, Op, Inputs, Step), node(Output, cache(Key, Reason), [Id], Step)|Tail]
    ;   Nodes = [node(Id, Op, Inputs, Step)|Tail],
        Output = Id
    ),
    put_assoc(Id, Renamed0, Output, Renamed).

automatic_reason(facts(true, KeyOf, Consumers, Whole), Id, Op, Reason) :-
    get_assoc(Id, Consumers, Readers),
    costs_something(Op),
    get_assoc(Id, KeyOf, key(Key, Purity)),
    (   is_cached(Key)
    ->  Reason = loop
    ;   get_assoc(Id, Whole, _),
        (   Purity == pure,
            seen(Key),
            member(Reader, Readers),
            get_assoc(Reader, KeyOf, key(ReaderKey, _)),
            \+ seen(ReaderKey)
        ->  Reason = loop
        ;   Readers = [_, _|_],
            Reason = shared
        )
    ).

costs_something(source(Source)) =>
    Source = files(_).
costs_something(_) =>
    true.

%!  place_checkpoints(+Inputs, +Nodes0, -Nodes) is det.
%
%   Nodes has a checkpoint(Key) wherever a stage ends: before each wide operation and each cache
%   step, unless that reads a source or a cache step. Unlike a cache's key, this one covers the
%   caller's random generator, wherever a goal draws from it.

place_checkpoints(Inputs, Nodes0, Nodes) :-
    empty_assoc(Empty),
    findall(state(State), random_property(state(State)), Generator),
    findall(Id-Generator, ( member(node(Id, Op, _, _), Nodes0), draws(Op) ), All, Inputs),
    foldl(add_key(All), Nodes0, Empty, KeyOf),
    node_index(Nodes0, Index),
    foldl(with_checkpoints(Index, KeyOf), Nodes0, Empty-Nodes, _-[]).

draws(Op) :-
    op_goal(Op, Goal, Extra),
    reachable([closure(Goal, Extra)], Reach),
    once(reach_has(Reach, random)).

with_checkpoints(Index, KeyOf, node(Id, Op, Inputs0, Step), State0, Placed-Tail) :-
    (   ( op_kind(Op, wide) ; Op = cache(_, asked) )
    ->  foldl(checkpointed(Index, KeyOf), Inputs0, Inputs, State0, State)
    ;   Inputs-State = Inputs0-State0
    ),
    State = Placed-[node(Id, Op, Inputs, Step)|Tail].

checkpointed(Index, KeyOf, Id, Output, Placed0-Nodes, State) :-
    get_assoc(Id, Index, node(_, Op, _, Step)),
    (   ( Op = source(_) ; Op = cache(_, asked) )
    ->  Output-State = Id-(Placed0-Nodes)
    ;   get_assoc(Id, Placed0, Output)
    ->  State = Placed0-Nodes
    ;   Output = checkpoint(Id),
        get_assoc(Id, KeyOf, key(Key, _)),
        put_assoc(Id, Placed0, Output, Placed),
        Nodes = [node(Output, checkpoint(Key), [Id], Step)|Tail],
        State = Placed-Tail
    ).

%!  remember_keys(+Keys) is det.
%
%   Note what a run computed. Only the latest keys are kept.

remember_keys(Keys) :-
    forall(( member(key(Key, pure), Keys), \+ seen(Key) ), assertz(seen(Key))),
    (   predicate_property(seen(_), number_of_clauses(Count)),
        Count > 4000
    ->  forall(between(1, 1000, _), ignore(retract(seen(_))))
    ;   true
    ).

%!  forget_keys is det.

forget_keys :-
    retractall(seen(_)).
