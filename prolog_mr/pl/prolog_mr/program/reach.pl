:- module(prolog_mr_reach,
          [ reachable/2,                % +Needs, -Reach
            reach_uses/2,               % +Reach, -Uses
            reach_has/2,                % +Reach, ?Trait
            reach_version/2,            % +Reach, -Version
            reach_current/1,            % +Reach
            reach_key/2,                % +Reach, -Key
            predicate_version/2         % +Predicate, -Version
          ]).
:- use_module(library(apply), [convlist/3, foldl/4, maplist/3]).
:- use_module(library(lists), [append/3, member/2]).
:- use_module('../base/ownership', [our_module/1, own_predicate/2, user_module/1]).
:- use_module('../base/swi', [module_predicate/1, predicate_attribute/3, predicate_wrappers/2]).
:- use_module(libraries).
:- use_module(uses).

/** <module> All that a job can reach

A _need_ is `Module:Goal`, closure(Module:Closure, ExtraArguments), module(Module) for all that
Module defines, or use(Use). The _reach_ of some needs is everything that they use, directly or not
(see uses.pl).

Once a goal is built at run time the reach is _open_. Every other predicate of the user's, and the
state of the libraries that the user has loaded, then belongs to it as possible(Predicate). What is
merely possible does not hold a job in its process. It is marked guarded(Predicate) instead, and
holds the job if it is really called.

A reach is cached until something in it changes. Its _traits_ are the few uses that every job must
look at, plus thread_local(Head), `dynamic` and `tabled`.
*/

:- dynamic
    cached/4,                           % Key, Watched, Stamp, Reach
    cached_uses/2,                      % Key, Uses
    cached_predicates/2,                % Key, Heads
    cached_meanings/2,                  % Key, Meanings
    direct_uses/4.                      % Hash, Predicate, Version, Uses

%!  reachable(+Needs:list, -Reach) is det.
%
%   Changes inside a transaction have no generation yet, so there nothing cached is used.

reachable(Needs, Reach) :-
    foldl(need_uses, Needs, Roots0, []),
    sort(Roots0, Roots),
    variant_sha1(Roots, Key),
    (   current_transaction(_)
    ->  thread_self(Me),
        thread_property(Me, id(Thread)),
        atom_concat(Key, Thread, Own),
        with_mutex(prolog_mr_reach, refresh(Own, Roots, Reach))
    ;   current(Key, Reach)
    ->  true
    ;   with_mutex(prolog_mr_reach, ( current(Key, Reach) -> true ; refresh(Key, Roots, Reach) ))
    ).

need_uses(closure(Closure, Extra)) --> !, closure_uses(Closure, Extra).
need_uses(module(Module)) --> !, [module(Module)].
need_uses(use(Use)) --> !, [Use].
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
    \+ current_transaction(_),
    current(Key, reach(_, Version, _)).

current(Key, Reach) :-
    cached(Key, Watched, Stamp0, Reach),
    !,
    stamp(Watched, Stamp),
    cached_predicates(Key, Heads),
    all_defined(Heads),
    (   Stamp == Stamp0
    ->  true
    ;   is_list(Watched),
        with_mutex(prolog_mr_reach, sig_atomic(restamp(Key, Watched, Stamp, Reach)))
    ),
    !.

% A module has changed, but perhaps in nothing that the job reaches.
restamp(Key, Watched, Stamp, Reach) :-
    cached(Key, Watched, _, Reach),
    cached_meanings(Key, Meanings),
    forall(member(Use-Meaning, Meanings), meaning(Use, Meaning)),
    asserta(cached(Key, Watched, Stamp, Reach), New),
    forall(( clause(cached(Key, _, _, _), true, Old), Old \== New ), erase(Old)).

meaning(predicate(Predicate), Meaning) => predicate_version(Predicate, Meaning).
meaning(possible(Predicate), Meaning) => predicate_version(Predicate, Meaning).
meaning(import(Module, _:Name/Arity), Meaning) =>
    functor(Head, Name, Arity),
    predicate_property(Module:Head, implementation_module(Meaning)).
meaning(module(Module), Meaning) => generation(Module, Meaning).
meaning(_, _) => fail.

% A module's generation misses abolish/1, and declarations without clauses.
all_defined([]).
all_defined([Head-Defined|Heads]) :-
    defined(Head, Defined),
    all_defined(Heads).

defined(Head, Defined) :-
    (   predicate_attribute(Head, defined, 1)
    ->  Defined = true
    ;   Defined = false
    ).

stamp(all(Libraries), Stamp) =>
    findall(Module, user_module(Module), Modules, Libraries),
    statistics(modules, Count),
    stamp(Modules, Generations),
    Stamp = [Count|Generations].
stamp(Modules, Stamp) =>
    maplist(generation, Modules, Stamp).

generation(Module, Generation) :-
    (   module_property(Module, last_modified_generation(Generation0))
    ->  Generation = Generation0
    ;   Generation = none
    ).

% The stamp dates from before the walk, so an edit made meanwhile is not missed.
refresh(Key, Roots, Reach) :-
    findall(Module-Generation, ( user_module(Module), generation(Module, Generation) ), Before),
    walk(Roots, Uses),
    findall(Trait, ( member(Use, Uses), trait(Use, Trait) ), Traits0),
    sort(Traits0, Traits),
    findall(Head-Defined,
            ( member(Use, Uses), use_head(Use, Head), defined(Head, Defined) ),
            Heads),
    findall(Use-Meaning, ( member(Use, Uses), meaning(Use, Meaning) ), Meanings),
    variant_sha1(Uses-Meanings, Version),
    watched(Uses, Before, Watched, Stamp),
    Reach = reach(Key, Version, Traits),
    (   forall(member(Module-Generation, Before), generation(Module, Generation))
    ->  Trusted = Meanings
    ;   Trusted = [none-none]
    ),
    sig_atomic(store(Key, Uses, Heads, Trusted, cached(Key, Watched, Stamp, Reach))).

store(Key, Uses, Heads, Meanings, Entry) :-
    retractall(cached(Key, _, _, _)),
    retractall(cached_uses(Key, _)),
    retractall(cached_predicates(Key, _)),
    retractall(cached_meanings(Key, _)),
    assertz(cached_uses(Key, Uses)),
    assertz(cached_predicates(Key, Heads)),
    assertz(cached_meanings(Key, Meanings)),
    assertz(Entry).

watched(Uses, Before, Watched, Stamp) :-
    findall(Module, ( member(Use, Uses), use_module_of(Use, Module) ), Modules0),
    sort([user|Modules0], Modules),
    (   memberchk(open, Uses)
    ->  findall(Module, ( member(Module, Modules), \+ user_module(Module) ), Libraries),
        Watched = all(Libraries),
        statistics(modules, Count),
        stamp(Libraries, Generations),
        findall(Generation, member(_-Generation, Before), All, Generations),
        Stamp = [Count|All]
    ;   Watched = Modules,
        maplist(generation_before(Before), Watched, Stamp)
    ).

generation_before(Before, Module, Generation) :-
    (   memberchk(Module-Generation0, Before)
    ->  Generation = Generation0
    ;   generation(Module, Generation)
    ).

use_module_of(predicate(Module:_), Module).
use_module_of(possible(Module:_), Module).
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
    (   predicate_attribute(Module:Head, thread_local, 1)
    ->  Trait = thread_local(Module:Head)
    ;   member(Trait, [dynamic, tabled]),
        predicate_attribute(Module:Head, Trait, 1)
    ).
trait(Use, Trait) =>
    \+ use_module_of(Use, _),
    \+ memberchk(Use, [library(_), library_state(_, _), possible_state(_), guarded(_)]),
    Trait = Use.

%!  predicate_version(+Predicate, -Version) is det.
%
%   Version changes whenever `Module:Name/Arity` does.

predicate_version(Module:Name/Arity, Version) :-
    functor(Head, Name, Arity),
    (   predicate_attribute(Module:Head, defined, 1),
        predicate_attribute(Module:Head, last_modified_generation, Generation)
    ->  predicate_wrappers(Module:Head, Wrappers),
        (   Wrappers == []
        ->  Version = Generation
        ;   Version = wrapped(Generation, Wrappers)
        )
    ;   Version = undefined
    ).

walk(Roots, Uses) :-
    findall(predicate(Module:Name/Arity),
            (   user_module(Module),
                member(Name/Arity, [attr_unify_hook/2, attribute_goals/3]),
                functor(Head, Name, Arity),
                own_predicate(Module, Head)
            ),
            Hooks),
    append(Roots, Hooks, Start),
    setup_call_cleanup(
        trie_new(Seen),
        (   visit(Start, Seen),
            findall(Use, ( trie_gen(Seen, Use), \+ superseded(Use, Seen) ), All)
        ),
        trie_destroy(Seen)),
    sort(All, Uses).

superseded(possible(Predicate), Seen) :-
    trie_lookup(Seen, predicate(Predicate), _).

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
next_uses(possible(Predicate), Uses) =>
    direct(Predicate, Direct),
    convlist(as_possible(Predicate), Direct, Uses).
next_uses(module(Module), Uses) =>
    findall(Use, module_use(Module, Use), Uses).
next_uses(open, Uses) =>
    findall(Use,
            ( user_module(Module), module_use(Module, Sure), as_possible(none, Sure, Use) ),
            Uses,
            [ impure, output, environment, locale(collate), locale(time), global(any),
              shared(flags), shared(records)
            ]).
next_uses(library(Module), Uses), \+ our_module(Module), \+ user_module(Module) =>
    findall(predicate(Hook), library_hook(Module, Hook), Uses).
next_uses(library_state(Module, Called), Uses) =>
    findall(Use, library_state(Module, Called, Use), Uses, [flag(library)]).
next_uses(possible_state(Module), Uses) =>
    findall(Use, ( library_state(Module, none, Use), Use \= local(_, _) ), Uses).
next_uses(store(Module), Uses) =>
    store_goal(Module, restore, Restore),
    closure_uses(Restore, 1, Needed, []),
    convlist(as_possible(none), Needed, Possible),
    Uses = [library(Module)|Possible].
next_uses(_, Uses) =>
    Uses = [].

as_possible(_, predicate(Predicate), Use) => Use = possible(Predicate).
as_possible(_, consumes(Predicate), Use) => Use = may_consume(Predicate).
as_possible(Owner, library_state(Module, Called), Use) =>
    (   Owner \== none,
        library_state(Module, Called, local(_, _))
    ->  Use = guarded(Owner)
    ;   Use = possible_state(Module)
    ).
as_possible(Owner, Sure, Use), memberchk(Sure, [local(_, _), input(_), changes(_)]) =>
    Owner \== none,
    Use = guarded(Owner).
as_possible(_, Sure, Use) =>
    Sure \= undefined(_),
    Use = Sure.

module_use(Module, Use) :-
    own_predicate(Module, Head),
    functor(Head, Name, Arity),
    (   predicate_attribute(Module:Head, foreign, 1)
    ->  foreign_use(Module, Name/Arity, Foreign),
        (   Foreign = local(_, _)
        ->  member(Use, [possible(Module:Name/Arity), guarded(Module:Name/Arity)])
        ;   Use = Foreign
        )
    ;   Use = predicate(Module:Name/Arity)
    ).
module_use(Module, Use) :-
    module_predicate(Module:Head),
    predicate_attribute(Module:Head, imported, Definer),
    \+ module_property(Definer, class(system)),
    functor(Head, Name, Arity),
    (   Use = import(Module, Definer:Name/Arity)
    ;   user_module(Definer)
    ->  Use = predicate(Definer:Name/Arity)
    ;   loaded_library(Definer, Use)
    ).
module_use(Module, Use) :-
    loaded_by(Module, Library),
    module_property(Library, class(library)),
    loaded_library(Library, Use).

loaded_library(Library, Use) :-
    Library \== janus,
    member(Use, [library(Library), possible_state(Library)]).

% What a predicate uses also depends on what its goals resolve to, so only a
% large table, whose few rules are costly to find, is worth remembering.
direct(Predicate, Uses) :-
    Predicate = Module:Name/Arity,
    functor(Head, Name, Arity),
    (   \+ ( predicate_attribute(Module:Head, number_of_rules, Rules), Rules > 0 ),
        predicate_wrappers(Module:Head, [])
    ->  Uses = []
    ;   predicate_attribute(Module:Head, number_of_clauses, Clauses),
        Clauses > 1000,
        \+ current_transaction(_)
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
