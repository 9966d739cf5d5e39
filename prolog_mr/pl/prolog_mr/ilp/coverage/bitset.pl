:- module(prolog_mr_bitset,
          [ bitset_member/2,            % +Set, -N
            bitset_list/2,              % +Set, -Ns
            list_bitset/2,              % +Ns, -Set
            range_bitset/3,             % +Low, +High, -Set
            bitset_prefix/3             % +Set, +Count, -Prefix
          ]).
:- set_prolog_flag(optimise, true).

/** <module> Sets of example numbers as integers

Bit N of a non-negative integer stands for the number N. Intersection, union and
counting are then single arithmetic operations.

Each operation on a big integer copies it, so taking one apart or putting one
together bit by bit would take quadratic time. The predicates here halve and
join big integers, and touch single bits only in machine words.
*/

% SWI-Prolog 9.2.9 starts each new thread with no room for a long shift.
:- thread_initialization(
       (   current_prolog_flag(max_integer_size, 0)
       ->  set_prolog_flag(max_integer_size, infinite)
       ;   true
       )).

%!  bitset_member(+Set:nonneg, -N:nonneg) is nondet.
%
%   N is in Set. Solutions come in ascending order.

bitset_member(Set, N) :-
    Set \== 0,
    members(Set, 0, N).

members(Set, Base, N) :-
    Top is msb(Set),
    (   Top < 54
    ->  word_members(Set, Base, N)
    ;   Top < 4096                      % Copying this much costs less than halving it.
    ->  Bottom is lsb(Set),
        Base1 is Base + Bottom,
        (   Word is (Set >> Bottom) /\ ((1 << 54) - 1),
            word_members(Word, Base1, N)
        ;   Top - Bottom >= 54,
            Rest is Set >> (Bottom + 54),
            Base2 is Base1 + 54,
            members(Rest, Base2, N)
        )
    ;   Middle is (Top + lsb(Set)) >> 1,
        High is Set >> Middle,
        (   Low is Set xor (High << Middle),
            Low \== 0,
            members(Low, Base, N)
        ;   Base1 is Base + Middle,
            members(High, Base1, N)
        )
    ).

word_members(Word, Base, N) :-
    (   N is Base + lsb(Word)
    ;   Rest is Word /\ (Word - 1),
        Rest \== 0,
        word_members(Rest, Base, N)
    ).

%!  bitset_list(+Set:nonneg, -Ns:list(nonneg)) is det.
%
%   Ns are the members of Set in ascending order.

bitset_list(Set, Ns) :-
    findall(N, bitset_member(Set, N), Ns).

%!  list_bitset(+Ns:list(nonneg), -Set:nonneg) is det.
%
%   Set holds Ns, which may come in any order.

list_bitset(Ns, Set) :-
    msort(Ns, Sorted),
    (   Sorted = [First|Rest]
    ->  words(Rest, First, 1, Words),
        join_words(Words, Set)
    ;   Set = 0
    ).

words([], Base, Word, [Base-Word]).
words([N|Ns], Base, Word, Words) :-
    Offset is N - Base,
    (   Offset < 54
    ->  Word1 is Word \/ (1 << Offset),
        words(Ns, Base, Word1, Words)
    ;   Words = [Base-Word|Rest],
        words(Ns, N, 1, Rest)
    ).

join_words([Base-Bits], Set) :-
    !,
    Set is Bits << Base.
join_words(Words, Set) :-
    join_pairs(Words, Joined),
    join_words(Joined, Set).

join_pairs([Base-Low, Above-High|Words], [Base-Bits|Joined]) :-
    !,
    Bits is Low \/ (High << (Above - Base)),
    join_pairs(Words, Joined).
join_pairs(Words, Words).

%!  range_bitset(+Low:nonneg, +High:integer, -Set:nonneg) is det.
%
%   Set holds Low to High inclusive, and is empty if High is below Low.

range_bitset(Low, High, Set) :-
    Set is ((1 << max(0, High - Low + 1)) - 1) << Low.

%!  bitset_prefix(+Set:nonneg, +Count:nonneg, -Prefix:nonneg) is det.
%
%   Prefix holds the Count smallest members of Set, or all if there are fewer.

bitset_prefix(Set, Count, Prefix) :-
    (   Count =:= 0
    ->  Prefix = 0
    ;   popcount(Set) =< Count
    ->  Prefix = Set
    ;   Middle is (msb(Set) + lsb(Set) + 1) >> 1,
        High is Set >> Middle,
        Low is Set xor (High << Middle),
        Missing is Count - popcount(Low),
        (   Missing =< 0
        ->  bitset_prefix(Low, Count, Prefix)
        ;   bitset_prefix(High, Missing, Rest),
            Prefix is Low \/ (Rest << Middle)
        )
    ).
