% The documents in which each word occurs. A line is a document, and its first word is its name.
%
%     swipl examples/inverted_index.pl FILE...

:- use_module(library(prolog_mr)).
:- initialization(main, main).

posting(Line, Word-Document) :-
    split_string(Line, " \t", "", [Document|Words]),
    sort(Words, Distinct),
    member(Word, Distinct),
    Word \== "".

% Values reach Reduce in input order, so `=` gives each word's documents in the order of the files.
main(Files) :-
    map_reduce_by_key(posting, =, lines(Files), Index),
    forall(member(Word-Documents, Index),
           (   atomic_list_concat(Documents, ' ', Names),
               format("~s\t~w~n", [Word, Names])
           )).
