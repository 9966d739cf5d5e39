:- module(prolog_mr_batches,
          [ batch_task/3,               % +Task, -Batch, -Then
            closure_batch/3,            % +Closure, -Batch, -Then
            batch_values/3,             % +Closure, +Items, -Values
            slice_prefix/2,             % +Slice, -Items
            split_blocks/4,             % +Blocks, +Count, -Front, -Back
            block_items/2               % +Blocks, -Items
          ]).
:- autoload(library(apply), [maplist/3]).
:- autoload(library(lists), [append/3, nth0/3]).
:- set_prolog_flag(optimise, true).

/** <module> Work that takes a whole slice at once

Some calls, such as those into Python, cost too much to make for each item. The
module of a task may therefore define task_batch(+Term, -Batch, -Then). If that
succeeds, a slice goes to

    call(Batch, slice(Items, From, Stop), Results, Positions, End)

and the step of the task Then folds over Results. Items starts with those from
position From up to Stop. Positions has the position of each result's item, or
is `same` if they correspond one to one. End is reached(To, RestItems), which
may be short of Stop, or raised(Position, Error).

Items can arrive unopened too, in the payload blocks(Skip, Blocks) of a chunk.
Blocks are `Size-Block` pairs, and the first Skip items belong to another chunk.
*/

%!  batch_task(+Task, -Batch, -Then) is semidet.

batch_task(Module:Task, Batch, Module:Then) :-
    (   current_predicate(Module:task_flush/1)
    ->  true
    ;   \+ \+ ignore(Module:task_step(Task, _, _, _, _, _))    % Another rank loads it when called.
    ),
    current_predicate(Module:task_batch/3),
    Module:task_batch(Task, Batch, Then).

%!  closure_batch(+Closure, -Batch, -Then) is semidet.
%
%   call(Closure, Item, Value) is call(Then, Result, Value) on Batch's result for Item.
%   Only the modules that call Python have such closures, and they say so with batch/3.

closure_batch(Qualified, Batch, Then) :-
    strip_module(Qualified, Module, Closure),
    sub_atom(Module, 0, _, _, prolog_mr_python),
    Module:batch(Closure, Batch, Then).

%!  batch_values(+Closure, +Items:list, -Values:list) is semidet.
%
%   As maplist/3, for a Closure that has one solution, in few batches if it has those.

batch_values(Closure, Items, Values) :-
    (   closure_batch(Closure, Batch, _)
    ->  length(Items, Count),
        batches(Items, 0, Count, Batch, Values)
    ;   maplist(Closure, Items, Values)
    ).

batches([], _, _, _, Values) =>
    Values = [].
batches(Items, From, Stop, Batch, Values) =>
    call(Batch, slice(Items, From, Stop), Results, _, End),
    (   End = raised(_, Error)
    ->  throw(Error)
    ;   End = reached(To, Rest),
        append(Results, Later, Values),
        batches(Rest, To, Stop, Batch, Later)
    ).

%!  slice_prefix(+Slice, -Items:list) is det.
%
%   Items are exactly those of Slice.

slice_prefix(slice(All, From, Stop), Items) :-
    Count is Stop - From,
    length(Items, Count),
    append(Items, _, All).

:- public batch_loop/12.

% Takes the place of a loop of kernel.pl.
batch_loop(Items, From, Stop, _, Mark, S0, S, Rest, To, Batch, Module:Kernel, Parameters) :-
    call(Batch, slice(Items, From, Stop), Results, Positions, End),
    Own = mark(0),
    Loop =.. [Kernel, Results, 0, 0x10000000000, none, Own, S0, S, _, _|Parameters],
    catch(Module:Loop, Error, result_failed(Own, From, Positions, Mark, Error)),
    (   End = raised(Position, Raised)
    ->  nb_setarg(1, Mark, Position),
        throw(Raised)
    ;   End = reached(To, Rest)
    ).

result_failed(mark(Index), From, Positions, Mark, Error) :-
    (   nth0(Index, Positions, Position)
    ->  true
    ;   Position is From + Index
    ),
    nb_setarg(1, Mark, Position),
    throw(Error).

%!  split_blocks(+Blocks, +Count:nonneg, -Front, -Back) is det.
%
%   Front has the first Count items of the payload Blocks, and Back the others.

split_blocks(blocks(Skip, Blocks), Count, blocks(Skip, Front), Back) :-
    Cut is Skip + Count,
    cut_blocks(Blocks, Cut, Front, Back).

cut_blocks([Size-Block|Blocks], Cut, Front, Back), Cut > 0 =>
    Front = [Size-Block|Later],
    (   Cut < Size
    ->  Later = [],
        Back = blocks(Cut, [Size-Block|Blocks])
    ;   Left is Cut - Size,
        cut_blocks(Blocks, Left, Later, Back)
    ).
cut_blocks(Blocks, _, Front, Back) =>
    Front = [],
    Back = blocks(0, Blocks).

%!  block_items(+Blocks, -Items:list) is det.
%
%   Items is a lazy list of '$element'(Block, Index). A batch looks at the first alone.

block_items(blocks(_, []), Items) =>
    Items = [].
block_items(blocks(Skip, [Size-Block|Blocks]), Items) =>
    Items = ['$element'(Block, Skip)|Later],
    (   Next is Skip + 1,
        Next < Size
    ->  freeze(Later, block_items(blocks(Next, [Size-Block|Blocks]), Later))
    ;   freeze(Later, block_items(blocks(0, Blocks), Later))
    ).
