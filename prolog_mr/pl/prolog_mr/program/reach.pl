:- module(prolog_mr_reach,
          [ reachable/2,                % +Needs, -Reach
            reach_uses/2,               % +Reach, -Uses
            reach_has/2,                % +Reach, ?Trait
            reach_version/2,            % +Reach, -Version
            reach_current/1,            % +Reach
            reach_key/2,                % +Reach, -Key
            predicate_version/2         % +Predicate, -Version
          ]).
:- use_module(library(apply), [exclude/3, foldl/4, maplist/3]).
:- use_module(library(lists), [append/3, member/2]).
:- use_module('../base/ownership', [own_predicate/2, user_module/1]).
:- use_module(uses).

/** <module> The part of the user's program that a job can reach

A _need_ is `Module:Goal`, closure(Module:Closure, ExtraArguments), or
module(Module) for all that Module defines. The _reach_ of some needs is
everything that they use, directly or not (see uses.pl). Once a goal is
built at run time the reach is _open_: every other predicate of the user's
then belongs to it as possible(Predicate).

A reach is cached until a module that it touches changes. Its _traits_ are
the few uses that every job must look at, plus thread_local(Head) and
`tabled`.
*/

:- dynamic
    cached/4,                           % Key, Watched, Stamp, Reach
    cached_uses/2,                      % Key, Uses
    cached_predicates/2,                % Key, Heads
    direct_uses/4.                      % Hash, Predicate, Version, Uses

%!  reachable(+Needs:list, -Reach) is det.

reachable(Needs, Reach) :-
    foldl(need_uses, Needs, Roots0, []),
    sort(Roots0, Roots),
    variant_sha1(Roots, Key),
    (   current(Key, Reach)
    ->  true
    ;   with_mutex(prolog_mr_reach, refresh(Key, Roots, Reach))
    ).

need_uses(closure(Closure, Extra)) --> !, closure_uses(Closure, Extra).
need_uses(module(Module)) --> !, [module(Module)].
need_uses(Goal) --> goal_uses(Goal).

%!  reach_uses(+Reach, -Uses:ordset) is det.
%!  reach_has(+Reach, ?Trait) is nondet.
%!  reach_key(+Reach, -Key:atom) is det.
%!  reach_version(+Reach, -Version:atom) is det.
%
%   Key stands for the needs, and Version changes with their code.

reach_uses(reach(Key, _, _), Uses) :-
    with_mutex(prolog_mr_reach, cached_uses(Key, Uses)).

reach_has(reach(_, _, Traits), Trait) :-
    member(Trait, Traits).

reach_key(reach(Key, _, _), Key).

reach_version(reach(_, Version, _), Version).

%!  reach_current(+Reach) is semidet.
%
%   None of the code in Reach has changed.

reach_current(reach(Key, Version, _)) :-
    current(Key, reach(_, Version, _)).

current(Key, Reach) :-
    cached(Key, Watched, Stamp, Reach),
    stamp(Watched, Stamp),
    cached_predicates(Key, Heads),
    all_defined(Heads),
    !.

% A module's generation misses abolish/1, and declarations without clauses.
all_defined([]).
all_defined([Head-Defined|Heads]) :-
    defined(Head, Defined),
    all_defined(Heads).

defined(Head, Defined) :-
    (   '$get_predicate_attribute'(Head, defined, 1)
    ->  Defined = true
    ;   Defined = false
    ).

stamp(all, Stamp) =>
    findall(Module, user_module(Module), Modules),
    stamp(Modules, Stamp).
stamp(Modules, Stamp) =>
    maplist(generation, Modules, Stamp).

generation(Module, Generation) :-
    (   module_property(Module, last_modified_generation(Generation0))
    ->  Generation = Generation0
    ;   Generation = none
    ).

refresh(Key, _, Reach) :-
    current(Key, Reach),
    !.
refresh(Key, Roots, reach(Key, Version, Traits)) :-
    findall(Module-Generation, ( user_module(Module), generation(Module, Generation) ), Before),
    walk(Roots, Uses),
    findall(Trait, ( member(Use, Uses), trait(Use, Trait) ), Traits0),
    sort(Traits0, Traits),
    findall(Head-Defined,
            ( member(Use, Uses), use_head(Use, Head), defined(Head, Defined) ),
            Heads),
    findall(Version1, ( member(Use, Uses), code(Use, Predicate),
                        predicate_version(Predicate, Version1) ), Versions),
    variant_sha1(Uses-Versions, Version),
    watched(Uses, Before, Watched, Stamp),
    sig_atomic(store(Key, Uses, Heads, cached(Key, Watched, Stamp, reach(Key, Version, Traits)))).

store(Key, Uses, Heads, Entry) :-
    retractall(cached(Key, _, _, _)),
    retractall(cached_uses(Key, _)),
    retractall(cached_predicates(Key, _)),
    assertz(cached_uses(Key, Uses)),
    assertz(cached_predicates(Key, Heads)),
    assertz(Entry).

% The stamp dates from before the walk, so an edit made meanwhile is not missed.
watched(Uses, Before, Watched, Stamp) :-
    (   memberchk(open, Uses)
    ->  Watched = all,
        findall(Generation, member(_-Generation, Before), Stamp)
    ;   findall(Module, ( member(Use, Uses), use_module_of(Use, Module) ), Modules),
        sort([user|Modules], Watched),
        maplist(generation_before(Before), Watched, Stamp)
    ).

generation_before(Before, Module, Generation) :-
    (   memberchk(Module-Generation0, Before)
    ->  Generation = Generation0
    ;   generation(Module, Generation)
    ).

use_module_of(predicate(Module:_), Module).
use_module_of(undefined(Module:_), Module).
use_module_of(import(Module, _), Module).
use_module_of(module(Module), Module).

code(predicate(Predicate), Predicate).
code(possible(Predicate), Predicate).

use_head(Use, Module:Head) :-
    (   code(Use, Module:Name/Arity)
    ;   Use = undefined(Module:Name/Arity)
    ),
    functor(Head, Name, Arity).

trait(Use, Trait), code(Use, Module:Name/Arity) =>
    functor(Head, Name, Arity),
    (   predicate_property(Module:Head, thread_local),
        Trait = thread_local(Module:Head)
    ;   predicate_property(Module:Head, tabled),
        Trait = tabled
    ).
trait(Use, Trait) =>
    \+ use_module_of(Use, _),
    Use \= library(_),
    Trait = Use.

%!  predicate_version(+Predicate, -Version) is det.
%
%   Version changes whenever `Module:Name/Arity` does.

predicate_version(Module:Name/Arity, Version) :-
    functor(Head, Name, Arity),
    (   '$get_predicate_attribute'(Module:Head, defined, 1),
        '$get_predicate_attribute'(Module:Head, last_modified_generation, Generation)
    ->  (   '$get_predicate_attribute'(Module:Head, tabled, 1)
        ->  Version = tabled(Generation)
        ;   Version = Generation
        )
    ;   Version = undefined
    ).

walk(Roots, Uses) :-
    findall(predicate(Module:attr_unify_hook/2),
            ( user_module(Module), own_predicate(Module, attr_unify_hook(_, _)) ),
            Hooks),
    append(Roots, Hooks, Start),
    setup_call_cleanup(
        trie_new(Seen),
        (   visit(Start, Seen),
            widen(Seen),
            findall(Use, trie_gen(Seen, Use), All)
        ),
        trie_destroy(Seen)),
    sort(All, Uses).

visit([], _).
visit([Use|Uses], Seen) :-
    (   trie_insert(Seen, Use)
    ->  next_uses(Use, Next),
        visit(Next, Seen)
    ;   true
    ),
    visit(Uses, Seen).

next_uses(predicate(Predicate), Uses) =>
    direct(Predicate, Uses).
next_uses(module(Module), Uses) =>
    findall(Use, module_use(Module, predicate, Use), Uses).
next_uses(possible(Predicate), Uses) =>
    direct(Predicate, Direct),
    exclude(is_code, Direct, Uses).
next_uses(_, Uses) =>
    Uses = [].

is_code(predicate(Module:_)) :- user_module(Module).
is_code(undefined(_)).

widen(Seen) :-
    (   trie_lookup(Seen, open, _)
    ->  findall(Use,
                (   user_module(Module),
                    module_use(Module, possible, Use),
                    \+ ( Use = possible(Predicate), trie_lookup(Seen, predicate(Predicate), _) )
                ),
                Uses),
        visit([global(any), impure|Uses], Seen)
    ;   true
    ).

module_use(Module, Kind, Use) :-
    own_predicate(Module, Head),
    functor(Head, Name, Arity),
    (   '$get_predicate_attribute'(Module:Head, foreign, 1)
    ->  Use = library(Module)
    ;   Use =.. [Kind, Module:Name/Arity]
    ).
module_use(Module, Kind, Use) :-
    '$c_current_predicate'(_, Module:Head),
    '$get_predicate_attribute'(Module:Head, imported, Definer),
    \+ module_property(Definer, class(system)),
    functor(Head, Name, Arity),
    (   Use = import(Module, Definer:Name/Arity)
    ;   user_module(Definer)
    ->  Kind == predicate,
        Use = predicate(Definer:Name/Arity)
    ;   Use = library(Definer)
    ).

% What a predicate uses also depends on what its goals resolve to, so only a
% large table, whose few rules are costly to find, is worth remembering.
direct(Predicate, Uses) :-
    Predicate = Module:Name/Arity,
    functor(Head, Name, Arity),
    (   predicate_property(Module:Head, number_of_rules(Rules)),
        Rules > 0,
        predicate_property(Module:Head, number_of_clauses(Clauses)),
        Clauses > 1000
    ->  term_hash(Predicate, Hash),
        predicate_version(Predicate, Version),
        (   direct_uses(Hash, Predicate, Version, Uses),
            \+ memberchk(undefined(_), Uses)
        ->  true
        ;   predicate_uses(Predicate, Uses),
            retractall(direct_uses(Hash, Predicate, _, _)),
            assertz(direct_uses(Hash, Predicate, Version, Uses))
        )
    ;   predicate_uses(Predicate, Uses)
    ).
