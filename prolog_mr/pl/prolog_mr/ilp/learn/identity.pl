:- module(prolog_mr_identity,
          [ task_identity/3             % +Task, +Strategy, -Identity
          ]).
:- use_module(library(apply), [maplist/3]).
:- use_module(library(lists), [member/2]).
:- use_module('../../base/digest', [term_digest/2]).
:- use_module('../../program/image', [part_image/2]).
:- use_module('../coverage/bitset', [bitset_member/2]).
:- use_module('../problem/settings', [default_setting/2, secondary_setting/1]).
:- use_module('../problem/vocabulary', [current_setting/3, declaration/2]).
:- use_module('optional/released_identity', []).
:- use_module(task, [ bars_clauses/1, task_module/2, task_neg/2, task_pos/2, task_setting/3,
                      task_types/2 ]).

/** <module> What a checkpoint of the learner depends on
*/

%!  task_identity(+Task, +Strategy, -Identity:list(pair)) is det.
%
%   Identity is the same in every run, from any directory, as long as nothing
%   that could change the theory has changed.

task_identity(Task, Strategy, [format_1-Released|Identity]) :-
    Identity = [ settings-Settings, modes-Modes, background-Background,
                 'positive examples'-Positives, 'negative examples'-Negatives ],
    Released = prolog_mr_released_identity:format_1_identity(Predicates, Identity),
    task_module(Task, Module),
    findall(Name-Value,
            (   current_setting(Module, Name, Value),
                once(( default_setting(Name, _) ; Name == m )),
                once(( \+ secondary_setting(Name) ; unusual(Task, Strategy) ))
            ;   Strategy \== induce,
                Name-Value = strategy-Strategy
            ),
            Unordered),
    msort(Unordered, Settings),
    findall(Declaration, declaration(Module, Declaration), Modes),
    findall(Predicate, background_predicate(Module, Predicate), Predicates),
    maplist(definition_hash, Predicates, Hashes),
    sort(Hashes, Background),
    task_types(Task, PosType-NegType),
    task_pos(Task, Pos),
    task_neg(Task, Neg),
    examples_hash(Module, PosType, Pos, Positives),
    examples_hash(Module, NegType, Neg, Negatives).

%   The secondary settings count only where they can matter.

unusual(_, features).
unusual(Task, _) :- task_setting(Task, evalfn, posonly).
unusual(Task, _) :- bars_clauses(Task).
unusual(Task, _) :- task_setting(Task, abduce, true).
unusual(Task, _) :- task_setting(Task, lazy_on_cost, true).
unusual(Task, _) :- \+ task_setting(Task, refine, false).
unusual(Task, _) :- task_setting(Task, samplesize, Size), Size > 0.

background_predicate(Module, Home:Name/Arity) :-
    findall(Used, own_module(Module, Used), Repeated),
    sort(Repeated, Modules),
    member(Home, Modules),
    current_predicate(Name, Home:Head),
    \+ predicate_property(Home:Head, imported_from(_)),
    \+ sub_atom(Name, 0, _, _, $),
    Head \= example(_, _, _),
    functor(Head, Name, Arity).

own_module(Module, Module).
own_module(Module, Used) :-
    predicate_property(Module:_, imported_from(Used)),
    module_property(Used, class(user)),
    \+ sub_atom(Used, 0, _, _, prolog_mr).

%   A fingerprint would cover the module too, whose name depends on how many
%   problems the process has loaded.

definition_hash(Predicate, Hash) :-
    Predicate = _:Indicator,
    part_image(predicate(Predicate), predicate(_, Declarations, Clauses)),
    term_digest(predicate(Indicator, Declarations, Clauses), Hash).

examples_hash(Module, Type, Set, Hash) :-
    findall(Example, ( bitset_member(Set, N), Module:example(N, Type, Example) ), Examples),
    variant_sha1(Examples, Hash).
