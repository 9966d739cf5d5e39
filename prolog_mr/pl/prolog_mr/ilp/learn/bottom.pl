:- module(prolog_mr_bottom,
          [ seed_example/3,             % +Task, +Seed, -Example
            seed_bottom/3,              % +Task, +Seed, -Bottom
            ranked_bottom/4,            % +Task, +Seed, -Bottom, -Ranked
            with_other_seeds/3,         % +Task, +Seed, :Goal
            bottom_clause/2             % +Bottom, -Clause
          ]).
:- use_module(refinement, [atoms_clause/3, bottom_lattice/3]).
:- use_module(saturation, [derivations/5, saturate/5]).
:- use_module(task, [ task_language/2, task_module/2, task_pos/2, task_repeatable/2,
                      task_setting/3, task_types/2 ]).
:- use_module('../problem/theory', [with_other_examples/2]).
:- use_module('../problem/vocabulary', [publish/2]).
:- use_module(library(lists), [member/2]).
:- autoload(library(apply), [maplist/3]).
:- autoload('optional/trimming', [trimmed_bottom/4]).
:- autoload(warming, [warm_up/2]).

:- meta_predicate
    saturated(5, +, +, -),
    with_other_seeds(+, +, 0).

/** <module> The bottom clause of a seed, as the task's settings shape it
*/

%!  seed_example(+Task, +Seed, -Example) is semidet.
%
%   A seed is the number of a positive example, or assumed(Atom) in abduction.pl.

seed_example(_, assumed(Atom), Example) =>
    Example = Atom.
seed_example(Task, Seed, Example) =>
    task_module(Task, Module),
    task_types(Task, Type-_),
    once(Module:example(Seed, Type, Example)).

%!  seed_bottom(+Task, +Seed:positive_integer, -Bottom) is semidet.
%!  ranked_bottom(+Task, +Seed:positive_integer, -Bottom, -Ranked:list) is semidet.
%
%   Bottom is as from saturate/5, and Ranked has its head and body literals as
%   redundancy.pl ranks them. Until backtracking, the problem's definitions can ask
%   for it and for the seed. Fails if no head mode fits the seed.

seed_bottom(Task, Seed, Bottom) :-
    (   member(Name, [check_redundant, check_useless, splitvars]),
        task_setting(Task, Name, true)
    ->  ranked_bottom(Task, Seed, Bottom, _)
    ;   saturated(saturate, Task, Seed, Bottom),
        publish_bottom(Task, Bottom)
    ).

ranked_bottom(Task, Seed, Bottom, Ranked) :-
    saturated(derivations, Task, Seed, Derivations),
    trimmed_bottom(Task, Derivations, Bottom, Ranked),
    publish_bottom(Task, Bottom).

saturated(Saturate, Task, Seed, Result) :-
    seed_example(Task, Seed, Example),
    publish(seed, Example),
    task_language(Task, Language),
    task_setting(Task, i, Layers),
    with_other_seeds(Task, Seed, call(Saturate, Language, Layers, warm_up(Task), Example, Result)).

%!  with_other_seeds(+Task, +Seed:positive_integer, :Goal) is semidet.
%
%   While Goal runs, a recursive target holds for the positives other than Seed.

with_other_seeds(_, assumed(_), Goal) =>
    once(Goal).
with_other_seeds(Task, Seed, Goal) =>
    task_types(Task, Type-_),
    task_pos(Task, All),
    Others is All /\ \(1 << Seed),
    with_other_examples(others(Type, Others), Goal).

publish_bottom(Task, Bottom) :-
    (   task_repeatable(Task, true)
    ->  true
    ;   bottom_clause(Bottom, Clause),
        publish(bottom, Clause)
    ).

%!  bottom_clause(+Bottom, -Clause) is det.

bottom_clause(Bottom, Clause) :-
    copy_term(Bottom, Copy),
    bottom_lattice(Copy, _, _),         % This joins the variables of the literals.
    Copy = bottom(literal(Head, _, _, _), Body, _, _),
    maplist(arg(1), Body, Atoms),
    atoms_clause(Head, Atoms, Clause).
