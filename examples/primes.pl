% A plain sequential program, which docs/tutorial-prolog.md speeds up.

:- module(primes, [prime/1, next_prime/2, goldbach/3]).

prime(N) :-
    N >= 2,
    \+ has_divisor(N, 2).

has_divisor(N, Divisor) :-
    Divisor * Divisor =< N,
    (   N mod Divisor =:= 0
    ->  true
    ;   Next is Divisor + 1,
        has_divisor(N, Next)
    ).

% Prime is the first prime from N on.
next_prime(N, Prime) :-
    between(N, inf, Prime),
    prime(Prime),
    !.

% Sum is the primes P and Q added up, and P is the smaller.
goldbach(Sum, P, Q) :-
    Half is Sum // 2,
    between(2, Half, P),
    prime(P),
    Q is Sum - P,
    prime(Q).
