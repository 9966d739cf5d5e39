% The Prolog side of keyed.py. `swipl keyed.pl GOAL` prints the seconds that call(GOAL, Digest)
% takes, and the Digest by which its result is compared with the other contenders'.

:- use_module(library(prolog_mr)).
:- use_module(library(aggregate), [aggregate_all/3]).
:- use_module(library(apply), [foldl/4]).
:- use_module(library(lists), [last/2, member/2, numlist/3]).
:- use_module(library(readutil), [read_line_to_string/2]).
:- initialization(main, main).

:- set_prolog_flag(optimise, true).

main([Text]) :-
    init_interface([workers(2)]),
    measure(Text).
main([Text, mpiexec]) :-
    init_interface([workers(1)]),
    measure(Text).

measure(Text) :-
    term_string(Goal, Text),
    map_reduce_by_key(word, sum_list, ["loads the library"], _),
    get_time(Start),
    call(Goal, Pairs),
    get_time(End),
    Seconds is End - Start,
    length(Pairs, Keys),
    aggregate_all(sum(Weight), ( member(_-Value, Pairs), weight(Value, Weight) ), Sum),
    format("~6f ~d ~6f~n", [Seconds, Keys, Sum]).

weight(Value, Weight), is_list(Value) => length(Value, Weight).
weight(Value, Weight) => Weight is Value * Value.

                 /*******************************
                 *          WORD COUNT          *
                 *******************************/

word(Line, Word-1) :-
    split_string(Line, " ", "", Words),
    member(Word, Words).

word_count(File, Options, Counts) :-
    map_reduce_by_key(word, sum_list, lines(File), Counts, Options).

% The quickest one-thread loop that we know for this map. A trie is slower than this hash table.
table_loop(File, Counts) :-
    functor(Table, table, 262144),
    \+ (   file_line(File, Line),
           word(Line, Word-One),
           term_hash(Word, Hash),
           Slot is Hash mod 262144 + 1,
           add_at(Slot, Table, Word, One),
           fail
       ),
    findall(Pair, ( arg(_, Table, Cell), cell_pair(Cell, Pair) ), Pairs),
    keysort(Pairs, Counts).

add_at(Argument, Owner, Word, Count) :-
    arg(Argument, Owner, Cell),
    (   var(Cell)
    ->  nb_setarg(Argument, Owner, cell(Word, Count, _))
    ;   Cell = cell(Word, Old, _)
    ->  New is Old + Count,
        nb_linkarg(2, Cell, New)
    ;   add_at(3, Cell, Word, Count)
    ).

cell_pair(Cell, Pair) :-
    nonvar(Cell),
    Cell = cell(Word, Count, Next),
    (   Pair = Word-Count
    ;   cell_pair(Next, Pair)
    ).

file_line(File, Line) :-
    open(File, read, In, [encoding(utf8)]),
    repeat,
    read_line_to_string(In, Line),
    (   Line == end_of_file
    ->  !,
        close(In),
        fail
    ;   true
    ).

                 /*******************************
                 *           GROUPING           *
                 *******************************/

posting(Line, Word-Document) :-
    split_string(Line, " ", "", [Number|Words]),
    number_string(Document, Number),
    member(Word, Words).

inverted_index(File, Options, Index) :-
    map_reduce_by_key(posting, =, lines(File), Index, Options).

% The same shuffle with a small result, so that only the shuffle uses the link.
last_documents(File, Options, Pairs) :-
    map_reduce_by_key(posting, last, lines(File), Pairs, Options).

record(Padding, Number, Key-(Number-Padding)) :-
    Key is Number mod 10007.

in_order_count(Values, Count) :-
    msort(Values, Values),
    length(Values, Count).

group_records(Count, Bytes, Limit, Pairs) :-
    format(string(Padding), "~*c", [Bytes, 0'x]),
    map_reduce_by_key(record(Padding), in_order_count, range(1, Count), Pairs,
                      [memory_limit(Limit)]).

                 /*******************************
                 *           PAGERANK           *
                 *******************************/

:- dynamic links/2.

link(row(From, To), From-To).

share(Page-Rank, Target-Share) :-
    links(Page, Targets),
    length(Targets, Count),
    Share is 0.85 * Rank / Count,
    member(Target, Targets).
share(Page-_, Page-0.15).

round(_, Ranks0, Ranks) :-
    map_reduce_by_key(share, sum_list, Ranks0, Ranks, [partial(true)]).

page_rank(File, Ranks) :-
    map_reduce_by_key(link, =, csv(File), Pages),
    forall(member(Page-Targets, Pages), assertz(links(Page, Targets))),
    findall(Page-1.0, links(Page, _), Start),
    numlist(1, 10, Rounds),
    foldl(round, Rounds, Start, Ranks).
