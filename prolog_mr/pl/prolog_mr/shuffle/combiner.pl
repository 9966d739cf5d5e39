:- module(prolog_mr_combiner,
          [ with_combiner/5,            % :Reduce, +Options, -Combiner, -Finish, :Goal
            reduce_combiner/4,          % :Reduce, +Options, -Combiner, -Finish
            combiner_mode/2,            % +Combiner, -Mode
            page_payload/4,             % +Combiner, +Batch, +Page, -Payload
            merge_groups/3,             % +Groups, +Combiner, -Entries
            finish_groups/3             % +Combiner, +Groups, -Finished
          ]).
:- use_module(library(lists), [append/2, sum_list/2]).
:- use_module('../job/job', [isolated/3]).
:- use_module('../job/reducers', [reduce/3, reducer_kind/3]).
:- use_module(pages, [ordered_values/2, page_values/2]).

:- meta_predicate
    with_combiner(2, +, -, -, 0),
    reduce_combiner(2, +, -, -).

:- set_prolog_flag(optimise, true).

/** <module> What a shuffle does with the values of one key

| Combiner          | A worker holds | An entry's payload                          |
|-------------------|----------------|---------------------------------------------|
| `none`            | pages          | a list of `Batch-Page`                      |
| `partial(Reduce)` | pages          | Reduce's result                             |
| `exact(Reduce)`   | pages          | Reduce's result, if all values are integers |
| `sum(any)`        | a number       | the sum                                     |
| `sum(exact)`      | a number       | the sum, if all values are integers         |
| `count`           | a number       | the number of values                        |
*/

%!  with_combiner(:Reduce, +Options, -Combiner, -Finish, :Goal) is semidet.
%
%   Call Goal once with the result of reduce_combiner/4. If that turns out not to be exact for these
%   values, call it again with no combiner.

with_combiner(Reduce, Options, Combiner, Finish, Goal) :-
    reduce_combiner(Reduce, Options, Combiner0, Finish0),
    (   ( Combiner0 = exact(_) ; Combiner0 == sum(exact) )
    ->  catch(( Combiner-Finish = Combiner0-Finish0, once(Goal) ),
              prolog_mr(inexact(_)),
              ( Combiner-Finish = none-Reduce, once(Goal) ))
    ;   Combiner-Finish = Combiner0-Finish0,
        once(Goal)
    ).

%!  reduce_combiner(:Reduce, +Options, -Combiner, -Finish) is det.
%
%   Combiner shrinks the groups as far as Reduce allows, and `call(Finish, Values, Reduced)` gives
%   Reduce's result from what is left of one. The option `partial(Bool)` overrides what is known
%   about Reduce.

reduce_combiner(Reduce, Options, Combiner, Finish) :-
    reducer_kind(Reduce, Options, Kind),
    isolated(Reduce, 2, Isolated),
    kind_combiner(Kind, Reduce, Isolated, Combiner),
    (   Combiner == count
    ->  Finish = lists:sum_list
    ;   Finish = Isolated
    ).

kind_combiner(whole, _, _, Combiner) => Combiner = none.
kind_combiner(exact(length), _, _, Combiner) => Combiner = count.
kind_combiner(exact(sum), _, _, Combiner) => Combiner = sum(exact).
kind_combiner(exact(_), Reduce, _, Combiner) => Combiner = exact(Reduce).
kind_combiner(partial, Reduce, _, Combiner), reducer_kind(Reduce, [], exact(sum)) =>
    Combiner = sum(any).
kind_combiner(partial, _, Isolated, Combiner) => Combiner = partial(Isolated).

%!  combiner_mode(+Combiner, -Mode:oneof([pages,sum,count])) is det.

combiner_mode(sum(_), Mode) => Mode = sum.
combiner_mode(count, Mode) => Mode = count.
combiner_mode(_, Mode) => Mode = pages.

%!  page_payload(+Combiner, +Batch:integer, +Page, -Payload) is det.

page_payload(none, Batch, Page, [Batch-Page]).
page_payload(partial(Reduce), _, Page, Payload) :-
    page_values(Page, Values),
    reduce(Reduce, Values, Payload).
page_payload(exact(Reduce), _, Page, Payload) :-
    page_values(Page, Values),
    (   all_integers(Values)
    ->  reduce(Reduce, Values, Payload)
    ;   throw(prolog_mr(inexact(Reduce)))
    ).

all_integers([]).
all_integers([Value|Values]) :-
    integer(Value),
    all_integers(Values).

%!  merge_groups(+Groups:list(pair), +Combiner, -Entries:list(pair)) is det.
%
%   Entries has one payload for the several of each group.

merge_groups([], _, []).
merge_groups([Key-Payloads|Groups], Combiner, [Key-Payload|Entries]) :-
    (   Payloads = [Only]
    ->  Payload = Only
    ;   merge_payloads(Combiner, Payloads, Payload)
    ),
    merge_groups(Groups, Combiner, Entries).

merge_payloads(none, Payloads, Payload) :- append(Payloads, Payload).
merge_payloads(partial(Reduce), Payloads, Payload) :- reduce(Reduce, Payloads, Payload).
merge_payloads(exact(Reduce), Payloads, Payload) :- reduce(Reduce, Payloads, Payload).
merge_payloads(sum(_), Payloads, Payload) :- sum_list(Payloads, Payload).
merge_payloads(count, Payloads, Payload) :- sum_list(Payloads, Payload).

%!  finish_groups(+Combiner, +Groups:list(pair), -Finished:list(pair)) is det.
%
%   Finished has `Key-Values` for each `Key-Payloads`.

finish_groups(none, Groups, Finished) =>
    ordered_groups(Groups, Finished).
finish_groups(_, Groups, Finished) =>
    Finished = Groups.

ordered_groups([], []).
ordered_groups([Key-Payloads|Groups], [Key-Values|Finished]) :-
    append(Payloads, Pages),
    ordered_values(Pages, Values),
    ordered_groups(Groups, Finished).
