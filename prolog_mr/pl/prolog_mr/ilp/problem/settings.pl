:- module(prolog_mr_settings,
          [ default_setting/2,          % ?Name, ?Value
            known_setting/1,            % +Name
            search_setting/1,           % +Name
            secondary_setting/1,        % +Name
            judge_setting/3             % +Name, +Given, -Value
          ]).

/** <module> Aleph's settings, and what the learner makes of each

A setting is honoured, fixed or inert. A fixed setting could change the theory
in a way that the learner does not follow, so it must keep its default. An
inert one concerns only Aleph's output, its speed, or commands other than
`induce`.
*/

%   honoured(?Name, ?Default, ?Type)

honoured(abduce,                false,      boolean).
honoured(caching,               false,      boolean).
honoured(check_redundant,       false,      boolean).
honoured(check_useless,         false,      boolean).
honoured(clauselength,          4,          count(1)).
honoured(construct_bottom,      saturation, one_of([saturation, reduction, false])).
honoured(depth,                 10,         count(1)).
honoured(evalfn,                coverage,   one_of(Functions)) :-
    Functions = [ coverage, compression, accuracy, laplace, mestimate, auto_m, wracc, entropy,
                  gini, pbayes, posonly, user ].
honoured(explore,               false,      boolean).
honoured(i,                     2,          count(0)).
honoured(interactive,           false,      boolean).
honoured(language,              1.0Inf,     count(0)).
honoured(lazy_negs,             false,      boolean).
honoured(lazy_on_contradiction, false,      boolean).
honoured(lazy_on_cost,          false,      boolean).
honoured(minacc,                0.0,        number).
honoured(minpos,                1,          number).
honoured(minposfrac,            0,          number).
honoured(minscore,              -1.0Inf,    number).
honoured(newvars,               1.0Inf,     count(0)).
honoured(nodes,                 5000,       count(0)).
honoured(noise,                 0,          count(0)).
honoured(openlist,              1.0Inf,     count(0)).
honoured(optimise_clauses,      false,      boolean).
honoured(proof_strategy,        restricted_sld, one_of([restricted_sld, sld])).
honoured(prooftime,             1.0Inf,     count(0)).
honoured(refine,                false,      one_of([false, auto, user])).
honoured(samplesize,            0,          count(0)).
honoured(search,                bf,         one_of([bf, df, heuristic, ils])).
honoured(searchtime,            1.0Inf,     count(0)).
honoured(splitvars,             false,      boolean).
honoured(store_bottom,          false,      boolean).
honoured(threads,               1,          count(1)).

%   secondary(?Name, ?Default, ?Type): honoured, but only some values of the other
%   settings, or some strategies, make it matter.

secondary(cache_clauselength, 3,      count(0)).
secondary(condition,          false,  boolean).
secondary(dependent,          0,      integer).
secondary(gsamplesize,        100,    integer).
secondary(lookahead,          1,      integer).
secondary(max_abducibles,     2,      count(0)).
secondary(max_features,       1.0Inf, count(0)).
secondary(seed,               0,      integer).

%   optional(?Name, ?Type): honoured, and without a default.

optional(m,         number).
optional(train_pos, files).
optional(train_neg, files).
optional(test_pos,  files).
optional(test_neg,  files).

%   fixed(?Name, ?Default)

fixed(nreduce_bottom,   false).
fixed(permute_bottom,   false).
fixed(resample,         1).
fixed(subsample,        false).
fixed(updateback,       true).

%   unset(?Name): fixed, and without a default.

unset(best).
unset(gcws).
unset(maxcover).
unset(prior).
unset(refineop).

inert(Name) :-
    memberchk(Name,
              [ check_good, classes, clauselength_distribution, clauses, confidence, featurefile,
                good, goodfile, lazy_bottom, mingain, moves, portray_examples,
                portray_hypothesis, portray_literals, portray_search, pos_fraction, print,
                prune_tree, record, recordfile, rls_type, rulefile, scs_percentile, scs_prob,
                scs_sample, scs_type, searchstrat, skolemvars, stage, subsamplesize,
                temperature, tree_type, tries, typeoverlap, uniform_sample, verbose,
                verbosity, version, walk
              ]).

%!  default_setting(?Name, ?Value) is nondet.

default_setting(Name, Value) :- honoured(Name, Value, _).
default_setting(Name, Value) :- secondary(Name, Value, _).
default_setting(Name, Value) :- fixed(Name, Value).

%!  known_setting(+Name) is semidet.

known_setting(Name) :-
    once(( default_setting(Name, _) ; optional(Name, _) ; unset(Name) ; inert(Name) )).

%!  search_setting(+Name) is semidet.

search_setting(Name) :-
    once(( honoured(Name, _, _) ; secondary(Name, _, _) )).

%!  secondary_setting(+Name) is semidet.

secondary_setting(Name) :-
    secondary(Name, _, _).

%!  judge_setting(+Name, +Given, -Value) is det.
%
%   Value is Given, evaluated if the setting is a number.
%
%   @error ilp(unsupported_setting(Name, Given)) if only Aleph can honour it.
%   @error ilp(bad_setting(Name, Given, Type)) if it makes no sense.

judge_setting(Name, Given, Value) :-
    (   ( honoured(Name, _, Type) ; secondary(Name, _, Type) ; optional(Name, Type) )
    ->  (   typed(Type, Given, Value)
        ->  true
        ;   aleph_only(Name, Given)
        ->  throw(error(ilp(unsupported_setting(Name, Given)), _))
        ;   throw(error(ilp(bad_setting(Name, Given, Type)), _))
        )
    ;   ( unset(Name), Given \== false ; fixed(Name, Default), \+ same_value(Given, Default) )
    ->  throw(error(ilp(unsupported_setting(Name, Given)), _))
    ;   Value = Given
    ).

aleph_only(search, Value) :- memberchk(Value, [ar, ibs, ic, id, rls, scs, mcmc, false]).
aleph_only(proof_strategy, user).
aleph_only(evalfn, Value) :- memberchk(Value, [sd, mse]).
aleph_only(refine, Value) :- memberchk(Value, [rls, scs]).

same_value(Given, Default) :-
    (   number(Default)
    ->  typed(number, Given, Value),
        Value =:= Default
    ;   Given == Default
    ).

typed(number, Given, Value) :-
    catch(Value is Given, error(_, _), fail).
typed(count(Least), Given, Value) :-
    typed(number, Given, Value),
    Value >= Least.
typed(one_of(Values), Value, Value) :-
    atom(Value),
    memberchk(Value, Values).
typed(boolean, Given, Value) :-
    (   var(Given)                      % Aleph takes `True`, and `False` too, for true.
    ->  Value = true
    ;   typed(one_of([false, true]), Given, Value)
    ).
typed(integer, Given, Value) :-
    typed(number, Given, Value),
    integer(Value).
typed(files, Value, Value).

:- multifile prolog:error_message//1.

prolog:error_message(ilp(unsupported_setting(Name, Value))) -->
    [ 'The learner does not support the setting ~q=~q, which could change the theory.'-
      [Name, Value], nl,
      'Use `prolog-mr aleph`, which runs your own Aleph with every setting.' ].
prolog:error_message(ilp(bad_setting(Name, Value, Type))) -->
    [ 'The setting ~q is ~q, but must be '-[Name, Value] ],
    expected(Type).

expected(number) --> [ 'a number' ].
expected(integer) --> [ 'a whole number' ].
expected(boolean) --> [ 'true or false' ].
expected(count(Least)) --> [ 'a number, at least ~d'-[Least] ].
expected(one_of(Values)) --> { atomic_list_concat(Values, ', ', Text) }, [ 'one of ~w'-[Text] ].
