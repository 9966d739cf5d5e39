:- module(prolog_mr_gauge,
          [ first_fuel/2,               % -Gauge, -Fuel
            gauge_held/2,               % +Gauge, ?Count
            more_fuel/6                 % +Gauge0, +Entries, +Pair, +Limits, -Gauge, -Fuel
          ]).
:- use_module('../base/wire', [pack/2]).
:- use_module('../base/swi', [term_cells/2]).

:- set_prolog_flag(optimise, true).

/** <module> How full a worker's buffer is, without measuring each pair

A buffer is granted _fuel_, the number of things that it may take before it asks again. The gauge is

    gauge(Held, Fuel, StackUsed, StackBytes, PackedBytes)

Held counts all the fuel granted, and Fuel is the last grant. Two sizes are kept:

  - StackBytes is at least what the entries take on the stack. It follows the stack's growth, which
    includes garbage, and the entries are really measured only when that passes the limit.
  - PackedBytes estimates their size in a batch, from one pair per grant. It is the larger one
    for atoms, and for a long text that many pairs share.
*/

%!  first_fuel(-Gauge, -Fuel:positive_integer) is det.

first_fuel(gauge(1, 1, Used, 0, 0), 1) :-
    statistics(globalused, Used).

%!  gauge_held(+Gauge, ?Count:positive_integer) is semidet.
%
%   The buffer holds Count things once its fuel has run out.

gauge_held(gauge(Held, _, _, _, _), Held).

%!  more_fuel(+Gauge0, +Entries, +Pair, +Limits:pair, -Gauge, -Fuel:positive_integer) is semidet.
%
%   The fuel ran out at Pair. Fails if the buffer has reached either of Limits, `Count-Bytes`.

more_fuel(gauge(Held0, Fuel0, Used0, Stack0, Packed0), Entries, Pair, Count-Bytes,
          gauge(Held, Fuel, Used, Stack, Packed), Fuel) :-
    Held0 < Count,
    statistics(globalused, Used),
    Growth is max(0, Used - Used0),
    (   Stack0 + Growth =< Bytes
    ->  Stack is Stack0 + Growth
    ;   term_cells(Entries, Cells),
        Stack is 8 * Cells,
        Stack < Bytes // 2
    ),
    packed_size(Pair, Each),
    Packed is Packed0 + Each * Fuel0,
    Packed < Bytes,
    Fits is Bytes // (4 * max(Each, Growth // Fuel0)),
    Fuel is max(1, min(min(Fits, Count - Held0), min(4 * Fuel0, 512))),
    Held is Held0 + Fuel.

% A value that cannot travel is no error yet: a combiner may reduce it to one that can.
packed_size(Pair, Size) :-
    catch(( pack(Pair, Bytes), string_length(Bytes, Size) ), error(cannot_travel(_), _), Size = 1).
