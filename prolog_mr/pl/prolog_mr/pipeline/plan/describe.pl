:- module(prolog_mr_describe,
          [ describe_plan/3,            % +Before, +After, -Description
            description_text/2          % +Description, -Text
          ]).
:- use_module(library(apply), [foldl/4, foldl/5, maplist/3]).
:- use_module(library(assoc), [empty_assoc/1, get_assoc/3, put_assoc/4]).
:- use_module(library(lists), [append/3, last/2, member/2, reverse/2]).
:- use_module(library(pairs), [pairs_values/2]).
:- use_module('../../base/digest', [term_digest/2]).
:- use_module(wording, [op_label/2]).

/** <module> A plan as people read it
*/

%!  describe_plan(+Before, +After, -Description) is det.
%
%   Description is the tuple of prolog_mr.dataflow.records.Plan for a graph and
%   its optimised form: -(Hash, Summary, Text, BeforeBoxes, AfterBoxes).

describe_plan(Before, After, -(Hash, Summary, Text, Written, Optimised)) :-
    last(Before, node(Hash, _, _, _)),
    boxes(Before, Written),
    boxes(After, Optimised),
    summary(Before, Summary),
    with_output_to(string(Text),
                   ( write_boxes('As written:', Written),
                     format('~n~n'),
                     write_boxes('Optimised:', Optimised)
                   )).

%!  description_text(+Description, -Text:string) is det.

description_text(-(_, _, Text, _, _), Text).

%   The ending's line of descent, without the other inputs of joins and unions.
summary(Nodes, Summary) :-
    empty_assoc(Empty),
    foldl(add_descent, Nodes, Empty-_, _-Backwards),
    reverse(Backwards, Ops),
    (   length(First, 6),
        append(First, [_, _|_], Ops)
    ->  last(Ops, Ending),
        append(First, [..., Ending], Shown)
    ;   Shown = Ops
    ),
    maplist(op_label, Shown, Labels),
    atomic_list_concat(Labels, ' -> ', Summary).

add_descent(node(Id, Op, Inputs, _), Descents0-_, Descents-[Op|Earlier]) :-
    (   Inputs = [Input|_]
    ->  get_assoc(Input, Descents0, Earlier)
    ;   Earlier = []
    ),
    put_assoc(Id, Descents0, [Op|Earlier], Descents).

boxes(Nodes, Boxes) :-
    empty_assoc(Numbers),
    foldl(box, Nodes, Boxes, 1-Numbers, _).

box(node(Id, Op, InputIds, _), -(Lines, Inputs, Note, Hash), Number-Numbers0, Next-Numbers) :-
    (   Op = fused(Steps)
    ->  pairs_values(Steps, Ops)
    ;   Ops = [Op]
    ),
    maplist(op_label, Ops, Lines),
    findall(Input, ( member(InputId, InputIds), get_assoc(InputId, Numbers0, Input) ), Inputs),
    findall(Text, note(Op, Text), Notes0),
    sort(Notes0, Notes),
    atomic_list_concat(Notes, '; ', Note),
    op_hash(Op, Hash),
    put_assoc(Id, Numbers0, Number, Numbers),
    Next is Number + 1.

%   What a list holds is an input, and no part of the plan.
op_hash(source(list(_, _)), Hash) => Hash = list.
op_hash(Op, Hash) => term_digest(Op, Hash).

note(fused(_), 'fused into one clause').
note(fused(Steps), Note) :-
    member(_-Op, Steps),
    note(Op, Note).
note(prefilter(_, _, _), 'filter moved ahead of a shuffle').
note(python(Op), Note) :-
    note(Op, Note).
note(local(Op), Note) :-
    (   memberchk(Op, [join, left_join])
    ->  Note = 'no shuffle if the right side is small'
    ;   Note = 'aggregated locally first'
    ).
note(cache(_, shared), 'cached: read more than once').
note(cache(_, loop), 'cached: earlier runs computed it too').

write_boxes(Title, Boxes) :-
    write(Title),
    foldl(write_box, Boxes, 1, _).

write_box(-(Lines, Inputs, Note, _), Number, Next) :-
    atomic_list_concat(Lines, ' + ', Steps),
    format('~n~t~d~4|  ~w', [Number, Steps]),
    (   Inputs == []
    ->  true
    ;   atomic_list_concat(Inputs, ', ', Sources),
        format('  <- ~w', [Sources])
    ),
    (   Note == ''
    ->  true
    ;   format('  [~w]', [Note])
    ),
    Next is Number + 1.
