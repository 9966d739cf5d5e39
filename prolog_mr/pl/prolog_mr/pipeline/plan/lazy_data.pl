:- module(prolog_mr_lazy_data,
          [ needed_data/4               % :Data, :Steps, :Run, -Needed
          ]).
:- use_module(library(lists), [append/3, member/2]).
:- use_module('../../job/data', [lazy_prefix/3]).

:- meta_predicate needed_data(:, :, 3, -).

/** <module> A lazy list that a pipeline reads only in part

A plan knows a list by its hash, so it needs all of it. Of a lazy list, which may have no end, it
gets a prefix with the same result.
*/

%!  needed_data(:Data, :Steps, :Run, -Needed) is det.
%
%   Needed is Data, or enough of it if it is lazy and Steps begin by taking some of its items.
%   call(Run, Data, Steps, Items) runs a pipeline.

needed_data(DataModule:Data, Module:Steps, Run, DataModule:Needed) :-
    (   \+ is_list(Data),
        is_list(Steps),
        once(( append(Before, [Step|_], Steps), subsumes_term(take(_), Step) )),
        Step = take(Count),
        integer(Count),
        forall(member(Earlier, Before), item_by_item(Earlier)),
        append(Before, [Step], Taking),
        enough(Data, 16, Module:Taking, Count, Run, Prefix)
    ->  Needed = Prefix
    ;   Needed = Data
    ).

item_by_item(Step) :-
    callable(Step),
    functor(Step, Name, _, _),
    memberchk(Name, [map, map_values, filter, filter_keys, flat_map, keys, values, type]).

enough(List, Size, Taking, Count, Run, Needed) :-
    lazy_prefix(List, Size, Prefix),
    (   (   \+ length(Prefix, Size)
        ;   call(Run, Prefix, Taking, Items),
            length(Items, Count)
        )
    ->  Needed = Prefix
    ;   Larger is 4 * Size,
        enough(List, Larger, Taking, Count, Run, Needed)
    ).
