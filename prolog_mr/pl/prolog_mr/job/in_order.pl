:- module(prolog_mr_in_order,
          [ map_in_order/5              % +Map, +DataAndPlan, +From, +Options, -Values
          ]).
:- use_module(library(apply), [foldl/4]).
:- use_module(library(lists), [append/3, member/2]).
:- use_module(library(option), [option/2]).
:- use_module('../team/chunks', [chunks_width/2, chunks_within/3, slice_items/3]).
:- autoload(library(solution_sequences), [offset/2]).
:- autoload(library(time), [call_with_time_limit/2]).

/** <module> The rest of an entangled job, on the caller's own terms
*/

%!  map_in_order(+Map, +DataAndPlan:pair, +From:nonneg, +Options:list, -Values:list) is det.
%
%   Values are those of the items from position From on.

map_in_order(Map, Data-Plan, From, Options, Values) :-
    strip_module(Data, _, Source),
    (   is_list(Source)
    ->  length(Done, From),
        append(Done, Items, Source)
    ;   get_dict(chunks, Plan, Chunks),
        chunks_width(Chunks, Total),
        chunks_within(Chunks, [From-Total], Rest),
        findall(Item, ( member(Chunk, Rest), chunk_item(Chunk, Item) ), Items)
    ),
    foldl(map_item(Map, Options), Items, Values, []).

chunk_item(chunk(From, _, _, reader(Reader, Base)), Item) =>
    Skip is From - Base,
    offset(Skip, ( call(Reader, Block), member(Item, Block) )).
chunk_item(Chunk, Item) =>
    arg(2, Chunk, To),
    slice_items(Chunk, To, Items),
    member(Item, Items).

map_item(Map, Options, Item, Values, Tail) :-
    (   (   option(item_time_limit(Seconds), Options)
        ->  call_with_time_limit(Seconds, call(Map, Item, Value))
        ;   call(Map, Item, Value)
        )
    ->  Values = [Value|Tail]
    ;   option(on_failure(skip), Options)
    ->  Values = Tail
    ;   option(map(Indicator), Options),
        throw(error(map_failed(Indicator, Item), _))
    ).
