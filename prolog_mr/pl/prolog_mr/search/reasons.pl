:- module(prolog_mr_reasons,
          [ explain/1                   % +Why
          ]).
:- use_module(library(debug), [debug/3]).
:- use_module(library(lists), [member/2]).
:- use_module('../program/reach', [reach_uses/2]).
:- use_module('../program/uses', [predicate_uses/2]).

/** <module> Why a search was not split, for debug(prolog_mr(split))
*/

%!  explain(+Why) is det.

explain(Why) :-
    reason(Why, Format, Arguments),
    debug(prolog_mr(split), 'Not split: ~@', [format(Format, Arguments)]).

reason(quick, 'it was over before the workers could have woken', []).
reason(one_worker, 'the communicator has one worker', []).
reason(nested, 'it is inside a job or another search', []).
reason(one_branch(Longest, Busy), 'a part without a choice to split took ~3f of its ~3f seconds',
       [Longest, Busy]).
reason(cheap_solutions, 'sending its solutions would take longer than finding them', []).
reason(attribute(Module), 'a variable has an attribute of ~q, which may do anything', [Module]).
reason(transaction, 'no other thread can see what its transaction has changed', []).
reason(binds, 'the test can bind variables that other items share', []).
reason(error, 'it raised an error, which may depend on the bound', []).
reason(reads_bound(Goal), 'the bound decides the solutions of ~W, which cannot be opened',
       [Goal, [quoted(true), max_depth(6)]]).
reason(reaches(Trait, Reach), '~w ~w', [Culprit, Deed]) :-
    deed(Trait, Deed),
    reach_uses(Reach, Uses),
    (   member(predicate(Predicate), Uses),
        has_trait(Trait, Predicate)
    ->  format(atom(Culprit), '~q', [Predicate])
    ;   Culprit = 'the goal'
    ).

deed(open, 'calls a goal that is only known at run time').
deed(impure, 'calls something that has side effects, or is not known to have none').
deed(tabled, 'is tabled').

has_trait(tabled, Module:Name/Arity) =>
    functor(Head, Name, Arity),
    predicate_property(Module:Head, tabled).
has_trait(Trait, Predicate) =>
    predicate_uses(Predicate, Uses),
    memberchk(Trait, Uses).
