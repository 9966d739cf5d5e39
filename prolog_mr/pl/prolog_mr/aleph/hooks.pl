:- module(prolog_mr_aleph_hooks,
          [ install_hooks/1             % +Aleph
          ]).
:- use_module(library(prolog_wrap), [wrap_predicate/4]).
:- use_module('../ilp/coverage/plain', [proving/3]).
:- use_module(dialect, [aleph_call/2, aleph_data/2, aleph_goal/3, must_recognise/1]).
:- use_module(intervals, [pack_cover/2, unpack_cover/2]).
:- use_module(prove, [searching/2]).
:- use_module(report, []).

:- public saturating/4, start_search/5, end_search/5.

/** <module> Where we step into Aleph

Each hook wraps one predicate, so Aleph's source stays as it is.

The covers of a clause search all descend from the two that it starts with. We
pack those (see intervals.pl), and every operation on packed covers gives a packed
one. They leave the search only as the covers of its best clause, where they are
unpacked again. Three settings make Aleph look inside covers in further places;
under those, nothing is packed.
*/

%!  install_hooks(+Aleph) is det.
%
%   @error unknown_aleph(Module, Predicate), before anything is changed.

install_hooks(Aleph) :-
    must_recognise(Aleph),
    forall(( hook(Plain, Aleph, Original, Body),
             aleph_goal(Aleph, Plain, Head)
           ),
           wrap_predicate(Head, prolog_mr, Original, Body)).

%!  hook(?Plain, +Aleph, -Original, -Body) is nondet.
%
%   Body runs instead of the goal Plain, and may call that as Original.

hook(prove(Bounds, Type, Clause, Cover0, Cover, Count), Aleph, _,
     prolog_mr_aleph_prove:prove_all(Aleph, Bounds, Type, Clause, Cover0, Cover, Count)).
hook(prove(Flags, Bounds, Type, Clause, Cover0, Max, Cover, Count), Aleph, _,
     prolog_mr_aleph_prove:prove_some(Aleph, Flags, Bounds, Type, Clause, Cover0, Max,
                                      Cover, Count)).
hook(search(_, _), Aleph, Original,
     prolog_mr_aleph_prove:searching(Aleph, Original)).
hook(interval_count(Cover, Count), _, _,
     prolog_mr_aleph_intervals:cover_count(Cover, Count)).
hook(intervals_intersection(Cover1, Cover2, Cover), _, _,
     prolog_mr_aleph_intervals:cover_intersection(Cover1, Cover2, Cover)).
hook(rm_seeds1(Removed, Cover0, Cover), _, _,
     prolog_mr_aleph_intervals:cover_difference(Removed, Cover0, Cover)).
hook(sat(Type, Number), Aleph, Original,
     prolog_mr_aleph_hooks:saturating(Aleph, Type, Number, Original)).
hook(depth_bound_call(Goal), Aleph, Original,
     prolog_mr_aleph_prove:lone_call(Aleph, Original, Goal)).
hook(test(Files, Flag, Covered, Total), Aleph, Original,
     prolog_mr_aleph_report:test_files(Aleph, Original, Files, Flag, Covered, Total)).
hook(reduce_prelims(Last, Pos, Neg), Aleph, Original,
     prolog_mr_aleph_hooks:start_search(Aleph, Original, Last, Pos, Neg)).
hook(add_hyp(Label, Clause, Pos, Neg), Aleph, Original,
     prolog_mr_aleph_hooks:end_search(Aleph, Original, Label-Clause, Pos, Neg)).

saturating(Aleph, Type, Number, Original) :-
    aleph_data(Aleph, Module),
    (   ground(Type-Number),
        clause(Module:example(Number, Type, Example), _)
    ->  searching(Aleph, proving(bottom, Example, Original))
    ;   call(Original)
    ).

start_search(Aleph, Original, Last, Pos, Neg) :-
    call_instead(Aleph, Original, reduce_prelims(Last, PlainPos, PlainNeg)),
    (   looks_inside_covers(Aleph)
    ->  Pos = PlainPos,
        Neg = PlainNeg
    ;   pack_cover(PlainPos, Pos),
        pack_cover(PlainNeg, Neg)
    ).

looks_inside_covers(Aleph) :-
    aleph_call(Aleph, setting(caching, true)).
looks_inside_covers(Aleph) :-
    aleph_call(Aleph, setting(lazy_negs, true)).
looks_inside_covers(Aleph) :-
    aleph_data(Aleph, Module),
    Module:'$aleph_global'(lazy_evaluate, _).

end_search(Aleph, Original, Label-Clause, Pos, Neg) :-
    unpack_cover(Pos, PlainPos),
    unpack_cover(Neg, PlainNeg),
    aleph_data(Aleph, Module),
    (   PlainPos-PlainNeg \== Pos-Neg,
        retract(Module:'$aleph_search'(selected, selected(Best, Chosen, Pos, Neg)))
    ->  asserta(Module:'$aleph_search'(selected, selected(Best, Chosen, PlainPos, PlainNeg)))
    ;   true
    ),
    call_instead(Aleph, Original, add_hyp(Label, Clause, PlainPos, PlainNeg)).

% Call the wrapped predicate, but with the arguments of Plain.
call_instead(Aleph, call(Wrapped), Plain) :-
    aleph_goal(Aleph, Plain, Module:Goal),
    compound_name_arguments(Goal, _, Arguments),
    compound_name_arity(Wrapped, Closure, _),
    compound_name_arguments(Instead, Closure, Arguments),
    call(Module:Instead).
