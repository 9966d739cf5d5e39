:- module(prolog_mr_list_data,
          [ list_source/3,              % +Data, -Source, -Holder
            held_items/2,               % +Holder, -Items
            keep_list/3,                % +Items, +Sealed, -Key
            sealed_list/1,              % +Hash
            drop_list/1,                % +Key
            forget_last_list/0
          ]).
:- use_module('../../base/digest', [term_digest/2]).
:- autoload('../../python/seals', [unsealed_rows/3]).

/** <module> Lists as the data of a pipeline

A plan knows a list by its hash. A loop gives the same list in every round, and
hashing it, or converting it from Python, can take longer than the round.
*/

:- dynamic
    kept/3,                             % Key, Source, Record
    sealed/2,                           % Hash, Key
    last_list/2.                        % Bytes, Hash

%!  list_source(+Data, -Source, -Holder) is semidet.
%
%   Data is a list, or '$kept'(Key) from keep_list/3. Source is list(Hash, Length).

list_source('$kept'(Key), Source, Holder) =>
    kept(Key, Source, _),
    Holder = kept(Key).
list_source(Items, Source, Holder) =>
    is_list(Items),
    length(Items, Length),
    list_hash(Items, Length, Hash),
    Source = list(Hash, Length),
    Holder = items(Items).

%   Comparing bytes with those of the last long list is three times as quick.
list_hash(Items, Length, Hash),
        between(1000, 1_000_000, Length),
        catch(fast_term_serialized(Items, Bytes), error(permission_error(_, _, _), _), fail),
        string_length(Bytes, Size),
        Size < 32 << 20 =>
    (   last_list(Last, Known),
        Last == Bytes
    ->  Hash = Known
    ;   term_digest(Items, Hash),
        forget_last_list,
        assertz(last_list(Bytes, Hash))
    ).
list_hash(Items, _, Hash) =>
    term_digest(Items, Hash).

%!  forget_last_list is det.

forget_last_list :-
    retractall(last_list(_, _)).

%!  held_items(+Holder, -Items:list) is det.

held_items(items(Items), Items).
held_items(kept(Key), Items) :-
    kept(Key, _, Record),
    !,
    instance(Record, Items).

%!  keep_list(+Items:list, +Sealed:boolean, -Key:integer) is det.
%!  sealed_list(+Hash) is semidet.
%!  drop_list(+Key) is det.
%
%   Sealed says that Items hold the seals of python/seals.pl.

keep_list(Items, Sealed, Key) :-
    (   Sealed == true,
        ground(Items),
        unsealed_rows(Items, class(Class), Rows)
    ->  term_digest('$named_rows'(Class, Rows), Hash)     % Their class is hashed only once.
    ;   term_digest(Items, Hash)
    ),
    length(Items, Length),
    flag(prolog_mr_lists, Key, Key + 1),
    recordz(prolog_mr_lists, Items, Record),
    assertz(kept(Key, list(Hash, Length), Record)),
    forall(Sealed == true, assertz(sealed(Hash, Key))).

sealed_list(Hash) :-
    once(sealed(Hash, _)).

drop_list(Key) :-
    retractall(sealed(_, Key)),
    forall(retract(kept(Key, _, Record)), erase(Record)).
