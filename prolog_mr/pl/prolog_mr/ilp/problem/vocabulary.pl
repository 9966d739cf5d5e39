:- module(prolog_mr_vocabulary,
          [ speak_vocabulary/1,         % +Module
            declaration/2,              % +Module, ?Declaration
            given_setting/3,            % +Module, ?Name, ?Value
            give_setting/3,             % +Module, +Name, +Value
            current_setting/3,          % +Module, ?Name, ?Value
            publish/2,                  % +Name, +Value
            publish_hypothesis/3        % +Head, +Literals, ?Label
          ]).
:- use_module(helpers).
:- use_module(settings, [default_setting/2]).
:- autoload(library(error), [must_be/2]).
:- autoload(library(prolog_code), [comma_list/2]).

/** <module> What the files of a problem may call

A problem's module inherits from this one, so its directives and rules find
modeh/2, set/2, hypothesis/3, all of helpers.pl and the like, unless the problem
defines a predicate of that name itself. What they declare is kept in the problem's own
module, as '$declaration'/1 and '$setting'/2 facts, and so travels with it.
*/

:- set_module(base(system)).

:- public
    mode/2, modeh/2, modeb/2, determination/2, commutative/1, symmetric/1,
    lazy_evaluate/1, positive_only/1, model/1, abducible/1, text/2,
    set/2, aleph_set/2, noset/1, setting/2, aleph_setting/2,
    hypothesis/3, example_saturated/1, bottom/1.

:- module_transparent
    mode/2, modeh/2, modeb/2, determination/2, commutative/1, symmetric/1,
    lazy_evaluate/1, positive_only/1, model/1, abducible/1,
    set/2, aleph_set/2, noset/1, setting/2, aleph_setting/2, declare/1.

%!  speak_vocabulary(+Module) is det.
%
%   Give Module the predicates and operators of Aleph's input files.

speak_vocabulary(Module) :-
    set_module(Module:base(prolog_mr_vocabulary)),
    op(500, fy, Module:(#)),
    op(500, fy, Module:(*)),
    op(900, xfy, Module:because),
    dynamic([Module:'$declaration'/1, Module:'$setting'/2]).

%!  declaration(+Module, ?Declaration) is nondet.
%
%   Declarations come in the order given, each once. They are
%   mode(Place, Recall, Template) with Place `head` or `body`,
%   determination(Target, Body), and commutative/1, symmetric/1,
%   lazy_evaluate/1, positive_only/1 and abducible/1 of a predicate indicator.

declaration(Module, Declaration) :-
    Module:'$declaration'(Declaration).

%!  given_setting(+Module, ?Name, ?Value) is nondet.
%!  give_setting(+Module, +Name, +Value) is det.
%
%   The last value that the problem or its user gave to a setting.

given_setting(Module, Name, Value) :-
    Module:'$setting'(Name, Value).

give_setting(Module, Name, Value) :-
    must_be(nonvar, Name),
    retractall(Module:'$setting'(Name, _)),
    assertz(Module:'$setting'(Name, Value)).

%!  current_setting(+Module, ?Name, ?Value) is nondet.
%
%   Value is the one given, or else the default.

current_setting(Module, Name, Value) :-
    (   given_setting(Module, Name, Value)
    ;   default_setting(Name, Value),
        \+ given_setting(Module, Name, _)
    ).

%!  publish(+Name, +Value) is det.
%!  publish_hypothesis(+Head, +Literals:list, ?Label) is det.
%
%   Until backtracking, this is what this thread's example_saturated/1,
%   bottom/1 or hypothesis/3 reports.

publish(seed, Value) :- b_setval(prolog_mr_seed, Value).
publish(bottom, Value) :- b_setval(prolog_mr_bottom, Value).

publish_hypothesis(Head, Literals, Label) :-
    (   Literals == []
    ->  Body = true
    ;   comma_list(Body, Literals)
    ),
    copy_term(hypothesis(Head, Body, Label), Hypothesis),
    b_setval(prolog_mr_hypothesis, Hypothesis).

published(Variable, Value) :-
    nb_current(Variable, Current),
    Current \== [],
    copy_term(Current, Value).

                 /*******************************
                 *        THE VOCABULARY        *
                 *******************************/

mode(Recall, Template) :-
    modeh(Recall, Template),
    modeb(Recall, Template).

modeh(Recall, Template) :-
    must_be_mode(Recall, Template),
    declare(mode(head, Recall, Template)).

modeb(Recall, Template) :-
    must_be_mode(Recall, Template),
    declare(mode(body, Recall, Template)).

must_be_mode(Recall, Template) :-
    (   Recall == (*)
    ->  true
    ;   must_be(nonneg, Recall)
    ),
    must_be(callable, Template).

determination(Target, Body) :- declare(determination(Target, Body)).
commutative(Indicator) :- declare(commutative(Indicator)).
symmetric(Indicator) :- declare(symmetric(Indicator)).
lazy_evaluate(Indicator) :- declare(lazy_evaluate(Indicator)).
positive_only(Indicator) :- declare(positive_only(Indicator)).
model(Indicator) :- declare(lazy_evaluate(Indicator)).
abducible(Indicator) :- declare(abducible(Indicator)).
text(_Literal, _Words).

declare(Declaration) :-
    context_module(Module),
    (   declaration(Module, Declaration)
    ->  true
    ;   assertz(Module:'$declaration'(Declaration))
    ).

set(Name, Value) :-
    context_module(Module),
    (   Name == search,
        atom(Value),
        progol_search(Value, Search, Evalfn)
    ->  give_setting(Module, search, Search),
        give_setting(Module, evalfn, Evalfn)
    ;   give_setting(Module, Name, Value)
    ).

%   Aleph still reads these names, with which P-Progol chose both settings at once.

progol_search(ida, bf, coverage).
progol_search(compression, heuristic, compression).
progol_search(posonly, heuristic, posonly).
progol_search(user, heuristic, user).

noset(Name) :-
    context_module(Module),
    retractall(Module:'$setting'(Name, _)).

setting(Name, Value) :-
    context_module(Module),
    current_setting(Module, Name, Value).

aleph_set(Name, Value) :- set(Name, Value).
aleph_setting(Name, Value) :- setting(Name, Value).

hypothesis(Head, Body, Label) :-
    published(prolog_mr_hypothesis, hypothesis(Head, Body, Label)).

example_saturated(Example) :-
    published(prolog_mr_seed, Example).

bottom(Clause) :-
    published(prolog_mr_bottom, Clause).
