:- module(prolog_mr_coverage_shield,
          [ shielded/1                  % :Goal
          ]).

:- meta_predicate
    shielded(0).

/** <module> Keeping a depth-bounded proof from corrupting findall/3

Solutions of findall/3 are collected on a stack of bags. If the depth bound falls
just between the push of a bag and the set-up of its removal, the bag stays, and
a findall/3 around the proof then loses the solutions that it had found before.
SWI-Prolog has no public access to that stack.
*/

%!  shielded(:Goal) is nondet.
%
%   As Goal, but any bag that it leaves behind is removed.

shielded(Goal) :-
    push_marker,
    (   catch(Goal, Error, ( pop_to_marker, throw(Error) )),
        (   pop_to_marker
        ;   push_marker,
            fail
        )
    ;   pop_to_marker,
        fail
    ).

push_marker :-
    '$new_findall_bag',
    \+ '$add_findall_bag'('$prolog_mr_marker').

pop_to_marker :-
    '$collect_findall_bag'(Contents, []),
    '$destroy_findall_bag',
    (   Contents == ['$prolog_mr_marker']
    ->  true
    ;   pop_to_marker
    ).
