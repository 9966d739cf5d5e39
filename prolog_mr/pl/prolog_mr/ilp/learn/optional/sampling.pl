:- module(prolog_mr_sampling,
          [ with_chance/3,              % +Task, -Chance, :Goal
            sample_seeds/4,             % +Chance, +Size, +Seeds, -Sample
            posonly_task/2              % +Task0, -Task
          ]).
:- use_module(library(apply), [foldl/4, maplist/2, maplist/3]).
:- use_module(library(lists), [member/2, nth1/3, reverse/2]).
:- use_module(library(pairs), [pairs_keys_values/3]).
:- use_module('../modes', [template_places/3]).
:- use_module('../task', [ set_task_fields/3, task_language/2, task_module/2, task_neg/2,
                           task_setting/3, override_settings/3, task_types/2 ]).
:- use_module('../../coverage/bitset', [bitset_prefix/3, range_bitset/3]).
:- use_module('../../problem/example_files', [add_example/5]).

:- meta_predicate with_chance(+, -, 0).

/** <module> The random choices of `samplesize` and `posonly`

They are those that Aleph makes after set_random(seed(Seed)), where Seed is the
setting `seed`. The numbers come from a Prolog engine, which has a random state
of its own, so neither the background nor the session can disturb them. The seed
`ambient`, which a script gets by default, stands for the calling thread's state.
*/

%!  with_chance(+Task, -Chance, :Goal) is semidet.

with_chance(Task, Chance, Goal), task_setting(Task, seed, ambient) =>
    Chance = draw,
    once(Goal).
with_chance(Task, Chance, Goal) =>
    task_setting(Task, seed, Seed),
    Chance = engine_next(Engine),
    setup_call_cleanup(
        engine_create(Fraction, ( set_random(seed(Seed)), repeat, draw(Fraction) ), Engine),
        once(Goal),
        engine_destroy(Engine)).

draw(Fraction) :-
    Fraction is random(1 000 000) / 1.0e6.

random_place(Chance, Count, Place) :-
    call(Chance, Fraction),
    Place is max(1, min(Count, integer(Fraction*Count + 0.5))).

%!  sample_seeds(+Chance, +Size, +Seeds:nonneg, -Sample:list) is det.
%
%   Sample has Size different members of the set Seeds, or all of them.

sample_seeds(Chance, Size, Seeds, Sample) :-
    Wanted is ceiling(min(Size, popcount(Seeds))),
    draw_seeds(Wanted, Chance, Seeds, 0, Sample).

draw_seeds(0, _, _, _, Sample) =>
    Sample = [].
draw_seeds(Wanted, Chance, Seeds, Taken, Sample) =>
    Count is popcount(Seeds),
    random_place(Chance, Count, Place),
    bitset_prefix(Seeds, Place, Prefix),
    Seed is msb(Prefix),
    (   getbit(Taken, Seed) =:= 1
    ->  draw_seeds(Wanted, Chance, Seeds, Taken, Sample)
    ;   Sample = [Seed|Rest],
        Fewer is Wanted - 1,
        More is Taken \/ (1 << Seed),
        draw_seeds(Fewer, Chance, Seeds, More, Rest)
    ).

%!  posonly_task(+Task0, -Task) is det.
%
%   Task has `gsamplesize` random instances of the head modes in
%   place of its negative examples, and may cover any number of them. The usual
%   pruning does not apply, so `explore` is on, and the user's value of it is
%   `ignore_ceiling`. The setting `negatives` keeps the real ones.

posonly_task(Task0, Task) :-
    (   task_setting(Task0, condition, true)
    ->  throw(error(ilp(unsupported_setting(condition, true)), _))
    ;   true
    ),
    task_module(Task0, Module),
    task_language(Task0, Language),
    findall(Generator, generator(Module, Language, Generator), Generators),
    task_setting(Task0, gsamplesize, Size),
    findall(_, between(1, Size, _), Examples),
    with_chance(Task0, Chance, maplist(random_example(Chance, Generators), Examples)),
    variant_sha1(Examples, Hash),
    atom_concat(random_, Hash, Type),
    with_mutex(prolog_mr_sampling,
               (   Module:example(_, Type, _)
               ->  true
               ;   foldl(add_example(Module, Type), Examples, 0, _)
               )),
    task_types(Task0, PosType-NegType),
    task_neg(Task0, Neg),
    range_bitset(1, Size, Random),
    task_setting(Task0, explore, Explore),
    override_settings([ noise-Size, minacc-0, explore-true, ignore_ceiling-Explore,
                        negatives-(NegType-Neg) ], Task0, Task1),
    set_task_fields([types(PosType-Type), neg(Random)], Task1, Task).

%   A generator is Head-Choices, with Variable-Values for each place of a head mode.

generator(Module, Language, Head-Choices) :-
    member(head(mode(_, _, _, _, traits(Template-_, _)), _), Language),
    template_places(Template, Head, Places),
    reverse(Places, LastFirst),
    maplist(choice(Module), LastFirst, Choices).

choice(Module, place(_, Type, Variable), Variable-Values) :-
    (   current_predicate(Module:Type/1),
        findall(Value, call(Module:Type, Value), Found),
        Found \== []
    ->  Values =.. [values|Found]
    ;   throw(error(ilp(type_without_values(Type)), _))
    ).

random_example(Chance, Generators, Example) :-
    length(Generators, Count),
    random_place(Chance, Count, Place),
    nth1(Place, Generators, Head-Choices),
    pairs_keys_values(Choices, Variables, Tables),
    copy_term(Head-Variables, Example-Values),
    maplist(random_value(Chance), Tables, Values).

random_value(Chance, Values, Value) :-
    functor(Values, _, Count),
    random_place(Chance, Count, Place),
    arg(Place, Values, Value).

:- multifile prolog:error_message//1.

prolog:error_message(ilp(type_without_values(Type))) -->
    [ 'With evalfn=posonly, the background must list the values of each type in the head, ',
      'but ~q/1 gives none'-[Type] ].
