:- module(prolog_mr_coverage_shield,
          [ shielded/1                  % :Goal
          ]).
:- use_module('../../base/swi',
              [pop_findall_bag/1, push_findall_bag/1, throw_past_depth_limit/1]).

:- meta_predicate
    shielded(0).

/** <module> Keeping a depth-bounded proof from corrupting its thread

Solutions of findall/3 are collected on a stack of bags. If the depth bound falls
just between the push of a bag and the set-up of its removal, the bag stays, and
a findall/3 around the proof then loses the solutions that it had found before.
An interruption can leave a bag behind too, or the depth limit itself, under which
any deep goal would then fail.
*/

%!  shielded(:Goal) is nondet.
%
%   As Goal, but any bag or depth limit that it leaves behind is removed.

shielded(Goal) :-
    push_marker,
    (   catch(catch(Goal, Inner, throw_past_depth_limit(Inner)),
              Error,
              ( pop_to_marker, throw(Error) )),
        (   pop_to_marker
        ;   push_marker,
            fail
        )
    ;   pop_to_marker,
        fail
    ).

push_marker :-
    push_findall_bag(prolog_mr(marker)).

pop_to_marker :-
    pop_findall_bag(Contents),
    (   Contents == [prolog_mr(marker)]
    ->  true
    ;   pop_to_marker
    ).
