% How often each word occurs.
%
%     swipl examples/word_count.pl FILE...

:- use_module(library(prolog_mr)).
:- initialization(main, main).

word(Line, Word-1) :-
    split_string(Line, " \t", "", Words),
    member(Word, Words),
    Word \== "".

main(Files) :-
    map_reduce_by_key(word, sum_list, lines(Files), Counts),
    forall(member(Word-Count, Counts), format("~s\t~d~n", [Word, Count])).
