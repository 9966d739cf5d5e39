:- module(prolog_mr_features,
          [ feature_search/4,           % +Task, +Seed, +Pos, -Outcome
            corrected_search/6,         % +Task, +Seed, +Pos, +Known, +Outcome0, -Outcome
            meet_earlier/2,             % +Rule, +Earlier
            no_features/1,              % -Known
            new_features/5,             % +Features, +Most, +Known0, -Known, -New
            enough_features/2,          % +Known, +Most
            without_class/3             % +Place, +Feature0, -Feature
          ]).
:- use_module(library(apply), [foldl/4, maplist/3]).
:- use_module(library(assoc), [empty_assoc/1, get_assoc/3, put_assoc/4]).
:- use_module(library(lists), [append/3, nth1/4]).
:- use_module('../../coverage/plain', [clause_literals/3]).
:- use_module('../task', [override_settings/3, task_setting/3]).
:- use_module(general_search, [general_search/5]).

/** <module> The acceptable clauses of searches, as features

A feature is feature([P, N, Length, Value], Clause). Those found so far are
known(Count, Index), where Index lists their clauses by label and predicates,
oldest first.
*/

%!  feature_search(+Task, +Seed, +Pos, -Outcome) is det.
%
%   Outcome is good(Features, Result)-Built, with Result and Built as from search_seed/4.

feature_search(Task, Seed, Pos, Outcome) :-
    findall(good(Features, Result)-Built,
            ( override_settings([lazy_on_contradiction-true], Task, Lazy),
              once(general_search(Lazy, Seed, Pos, Result-Built, Good)),
              maplist(feature, Good, Features)
            ),
            [Outcome]).

feature(rule(Clause, _, label(P, N, Length, Value)), feature([P, N, Length, Value], Copy)) :-
    copy_term(Clause, Copy).

%!  no_features(-Known) is det.

no_features(known(0, Index)) :-
    empty_assoc(Index).

%!  enough_features(+Known, +Most:number) is semidet.

enough_features(known(Count, _), Most) :-
    Count >= Most.

%!  new_features(+Features:list, +Most:number, +Known0, -Known, -New:list) is det.
%
%   New leaves out each feature that unifies with an earlier one, and those past Most.
%   It also leaves out bare heads, although they count towards Most.

new_features([], _, Known, Known, []).
new_features([Feature|Features], Most, Known0, Known, New) :-
    (   \+ enough_features(Known0, Most),
        added(Feature, Known0, Known1)
    ->  (   Feature = feature(_, (_ :- _))
        ->  New = [Feature|Later]
        ;   New = Later
        )
    ;   Known1 = Known0,
        New = Later
    ),
    new_features(Features, Most, Known1, Known, Later).

added(Feature, Known0, known(Count, Index)) :-
    similar(Feature, Known0, Key, Similar),
    Feature = feature(_, Clause),
    \+ memberchk(Clause, Similar),
    Known0 = known(Count0, Index0),
    copy_term(Clause, Copy),
    append(Similar, [Copy], Longer),
    put_assoc(Key, Index0, Longer, Index),
    Count is Count0 + 1.

similar(feature(Label, Clause), known(_, Index), Label-Names, Similar) :-
    clause_literals(Clause, _, Atoms),
    maplist(predicate_name, Atoms, Names),
    (   get_assoc(Label-Names, Index, Similar)
    ->  true
    ;   Similar = []
    ).

%!  corrected_search(+Task, +Seed, +Pos, +Known, +Outcome0, -Outcome) is det.
%
%   Where a clause unifies with an earlier feature, Aleph keeps the bindings for the
%   clause's later siblings. Searches are made without that, so that they need not wait
%   for each other. If Outcome0 shows that it would have happened, Outcome is that
%   of a second search, which knows the features so far.

corrected_search(Task0, Seed, Pos, Known, Outcome0, Outcome) :-
    Outcome0 = good(Features, _)-_,
    (   task_setting(Task0, refine, false),
        \+ foldl(stays_general, Features, Known, _)
    ->  override_settings([earlier_features-earlier(Known)], Task0, Task),
        feature_search(Task, Seed, Pos, Outcome)
    ;   Outcome = Outcome0
    ).

stays_general(Feature, Known0, Known) :-
    copy_term(Feature, Met),
    met(Met, Known0, Known),
    Met =@= Feature.

%!  meet_earlier(+Rule, +Earlier) is det.
%
%   Rule unifies with the first feature of earlier(Known) that it can, or else joins them.

meet_earlier(rule(Clause, _, label(P, N, Length, Value)), Earlier) :-
    arg(1, Earlier, Known0),
    met(feature([P, N, Length, Value], Clause), Known0, Known),
    setarg(1, Earlier, Known).

met(Feature, Known0, Known) :-
    (   added(Feature, Known0, Known)
    ->  true
    ;   Known = Known0,
        (   Feature = feature(_, (Head :- Body))
        ->  similar(Feature, Known, _, Similar),
            copy_term(Similar, Copies),
            memberchk((Head :- Body), Copies)
        ;   true
        )
    ).

predicate_name(Atom, Name) :-
    functor(Atom, Name, _).

%!  without_class(+Place:integer, +Feature0, -Feature) is det.
%
%   A feature must not depend on the argument that it helps to predict, so the
%   head's argument at Place, if it has one, is left free.

without_class(Place, feature(Label, (Head :- Body)), feature(Label, (General :- Body))) :-
    Head =.. [Name|Arguments],
    (   Place > 0,
        nth1(Place, Arguments, _, Others)
    ->  nth1(Place, Freed, _, Others),
        General =.. [Name|Freed]
    ;   General = Head
    ).
