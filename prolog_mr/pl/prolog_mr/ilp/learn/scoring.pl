:- module(prolog_mr_scoring,
          [ new_measure/4,              % +Evalfn, +M, +Pos-Neg, -Measure
            measure_for_head/3,         % +Measure0, +Pos-Neg, -Measure
            seed_value/2,               % +Measure, -Value
            value/5,                    % +Measure, +P, +N, +Length, -Value
            posonly_ceiling/4,          % +Size, +P, +Length, -Ceiling
            promising_cover/4           % +Measure, +Best, +Most, -Least
          ]).

:- set_prolog_flag(optimise, true).

/** <module> Evaluation functions

A measure is an evaluation function together with the constants it needs.
Higher values are better. Rounding decides ties between clauses, and so the
theory: rearranging any of these formulas is a change of behaviour.
*/

%!  new_measure(+Evalfn, +M, +Sizes:pair, -Measure) is det.
%
%   Sizes counts all positive and negative examples. M is a number or `none`.
%   Under `posonly`, random examples stand in for the negative ones.

new_measure(Evalfn, M, Pos-Neg, Measure) :-
    Prior is Pos / max(1, Pos + Neg),
    (   Evalfn == mestimate,
        M \== none
    ->  Measure = mestimate(M, Prior)
    ;   memberchk(Evalfn, [mestimate, auto_m])
    ->  Measure = auto_m(Prior)
    ;   Evalfn == pbayes
    ->  Measure = pbayes(Prior)
    ;   Evalfn == posonly
    ->  Measure = posonly(Neg)
    ;   Measure = Evalfn
    ).

%!  measure_for_head(+Measure0, +Cover:pair, -Measure) is det.
%
%   Weighted relative accuracy is relative to what the bare head covers.

measure_for_head(wracc, Pos-Neg, Measure) =>
    Total is Pos + Neg,
    Measure = wracc(Pos, Total).
measure_for_head(Measure0, _, Measure) =>
    Measure = Measure0.

%!  seed_value(+Measure, -Value) is det.
%
%   A clause must beat Value, or else the seed stays a fact.

seed_value(user, Value) => Value = -1.0Inf.
seed_value(wracc, Value) => Value = -0.25.
seed_value(entropy, Value) => Value = -0.5.
seed_value(gini, Value) => Value = -0.5.
seed_value(posonly(Size), Value) => posonly_ceiling(Size, 1, 2, Value).
seed_value(Measure, Value) => value(Measure, 1, 0, 2, Value).

%!  value(+Measure, +P, +N, +Length, -Value) is det.
%
%   Value is the worth of a clause of Length that covers P positive and N
%   negative examples. Measure is not `user`.

value(coverage, P, N, _, Value) :-
    Value is P - N.
value(compression, P, N, Length, Value) :-
    Value is P - N - Length + 1.
value(accuracy, P, N, _, Value) :-
    Value is P / max(1, P + N).
value(laplace, P, N, _, Value) :-
    Value is (P + 1) / (P + N + 2).
value(mestimate(M, Prior), P, N, _, Value) :-
    estimate(P, N, M, Prior, Value).
value(auto_m(Prior), P, N, _, Value) :-
    M is sqrt(P + N),
    estimate(P, N, M, Prior, Value).
value(pbayes(Prior), P, N, _, Value) :-
    Accuracy is P / max(1, P + N),
    (   Accuracy =:= Prior
    ->  Value = Prior
    ;   M is (Accuracy * (1 - Accuracy)) / (Prior - Accuracy)^2,
        estimate(P, N, M, Prior, Value)
    ).
value(wracc(Pos, Total), P, N, _, Value) :-
    Value is P/Total - (P + N)/Total * (Pos/Total).
value(posonly(Size), P, N, Length, Value) :-
    (   P =:= 0
    ->  Value = -1.0Inf
    ;   Value is log(P) - log((N + 1) / (Size + 2.0)) - Length / P
    ).
value(entropy, P, N, _, Value) :-
    (   P * N =:= 0
    ->  Value = 0.0
    ;   Share is P / (P + N),
        Value is (Share*log(Share) + (1 - Share)*log(1 - Share)) / log(2)
    ).
value(gini, P, N, _, Value) :-
    Share is P / max(1, P + N),
    Value is -(2 * Share * (1 - Share)).

estimate(P, N, M, Prior, Value) :-
    (   P + N + M =:= 0
    ->  Value = Prior
    ;   Value is (P + M*Prior) / (P + N + M)
    ).

%!  posonly_ceiling(+Size, +P, +Length, -Ceiling) is det.
%
%   No refinement of a clause of Length with P positives is worth more than Ceiling.

posonly_ceiling(Size, P, Length, Ceiling) :-
    Ceiling is log(P) + log(Size + 2.0) - (Length + 1) / P.

%!  promising_cover(+Measure, +Best, +Most, -Least) is det.
%
%   Least is the smallest number of positives with which a clause, or one of
%   its refinements, might beat the value Best. It is above Most if no number up
%   to Most will do. Under compression, add the clause's length.

promising_cover(Measure, Best, _, Least), ( Measure == coverage ; Measure == compression ) =>
    Least is Best + 1.
promising_cover(Measure, Best, Most, Least) =>
    Beyond is Most + 1,
    bisect(Measure, Best, 0, Beyond, Least).

bisect(Measure, Best, Low, High, Least) :-
    (   Low >= High
    ->  Least = Low
    ;   Middle is (Low + High) // 2,
        ceiling_value(Measure, Middle, Ceiling),
        (   Ceiling > Best
        ->  bisect(Measure, Best, Low, Middle, Least)
        ;   Above is Middle + 1,
            bisect(Measure, Best, Above, High, Least)
        )
    ).

ceiling_value(wracc(Pos, Total), P, Ceiling) =>
    Ceiling is P * (Total - Pos) / Total^2.
ceiling_value(wracc, _, Ceiling) =>
    Ceiling = 0.25.
ceiling_value(entropy, _, Ceiling) =>
    Ceiling = 0.
ceiling_value(gini, _, Ceiling) =>
    Ceiling = 0.
ceiling_value(Measure, P, Ceiling) =>
    value(Measure, P, 0, 1, Ceiling).
