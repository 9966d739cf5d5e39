:- module(prolog_mr_keys,
          [ portable_keys/2,            % +Pairs, -Portable
            original_keys/2             % +Portable, -Pairs
          ]).
:- autoload(library(terms), [mapsubterms/3]).

:- set_prolog_flag(optimise, true).

/** <module> Keys that hash and sort alike in every process

A dict keeps its fields in the order of their atoms' addresses, so the same dict has another hash,
and another place in the standard order, in each process. Between processes it is replaced by a
term with the fields in standard order. All other terms are the same everywhere.
*/

%!  portable_keys(+Pairs:list(pair), -Portable:list(pair)) is det.
%!  original_keys(+Portable:list(pair), -Pairs:list(pair)) is det.

portable_keys(Pairs, Portable) :-
    map_keys(Pairs, from_dict, Portable).

original_keys(Portable, Pairs) :-
    map_keys(Portable, to_dict, Pairs).

map_keys([], _, []).
map_keys([Key0-Value|Pairs0], Convert, [Key-Value|Pairs]) :-
    (   compound(Key0),
        holds_dict(Key0)
    ->  mapsubterms(Convert, Key0, Key)
    ;   Key = Key0
    ),
    map_keys(Pairs0, Convert, Pairs).

holds_dict(Term) :-
    (   ( is_dict(Term) ; Term = '$prolog_mr_dict'(_, _) )
    ->  true
    ;   arg(_, Term, Argument),
        compound(Argument),
        holds_dict(Argument)
    ).

from_dict(Dict, '$prolog_mr_dict'(Tag, Fields)) :-
    is_dict(Dict),
    dict_pairs(Dict, Tag, Fields0),
    mapsubterms(from_dict, Fields0, Fields).

to_dict('$prolog_mr_dict'(Tag, Fields0), Dict) :-
    mapsubterms(to_dict, Fields0, Fields),
    dict_pairs(Dict, Tag, Fields).
