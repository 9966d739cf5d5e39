:- module(prolog_mr_update,
          [ part_version/2,             % +Part, -Version
            part_update/5               % +Part, +Mode, +State0, -Image, -State
          ]).
:- use_module('../base/wire', [can_travel/1]).
:- use_module(edits, [edit_mark/2, edits_since/4, large_table/3]).
:- use_module(image, [part_image/2]).
:- use_module(process_state, [saved_state/2, state_version/2]).
:- use_module(reach, [predicate_version/2]).

/** <module> The least that brings one part of the program up to date

Besides the parts of image.pl there is state(Part), for those of process_state.pl. Besides its
images there are state(Part, State), abolish(Predicate) and edits(Predicate, Edits).
*/

%!  part_version(+Part, -Version) is det.

part_version(predicate(Predicate), Version) => predicate_version(Predicate, Version).
part_version(library(_), Version) => Version = loaded.
part_version(state(Part), Version) => state_version(Part, Version).
part_version(Part, Version) => part_image(Part, Version).

%!  part_update(+Part, +Mode, +State0, -Image, -State) is det.
%
%   Image takes a target from State0 to State (see shipping.pl). Unless Mode is `whole`, State may
%   be `stub`: with `if_possible` for clauses that cannot travel, with `if_small` for a large table
%   too, and always with `never`.
%
%   @error cannot_travel(predicate(Predicate))

part_update(predicate(Predicate), Mode, State0, Image, State) =>
    predicate_update(Predicate, Mode, State0, Image0, State1),
    (   ( State1 == stub ; can_travel(Image0) )
    ->  Image = Image0,
        State = State1
    ;   Mode \== whole
    ->  State = stub
    ;   throw(error(cannot_travel(predicate(Predicate)), _))
    ).
part_update(state(Part), _, _, Image, State) =>
    saved_state(Part, Saved),
    Image = state(Part, Saved),
    State = copy(none).
part_update(Part, _, _, Image, State) =>
    part_image(Part, Image),
    State = copy(none).

predicate_update(Predicate, _, _, Image, State), predicate_version(Predicate, undefined) =>
    Image = abolish(Predicate),
    State = copy(none).
predicate_update(_, never, _, _, State) =>
    State = stub.
predicate_update(Predicate, Mode, State0, Image, State) =>
    predicate_version(Predicate, Version),
    (   State0 = copy(Earlier),
        edits_since(Predicate, Earlier, Edits, Mark)
    ->  Image = edits(Predicate, Edits),
        marked(Predicate, Version, Mark, State)
    ;   Mode == if_small,
        large_table(Predicate, _, _)
    ->  State = stub
    ;   part_image(predicate(Predicate), Image),
        edit_mark(Predicate, Mark),
        marked(Predicate, Version, Mark, State)
    ).

% If another thread has edited it meanwhile, the mark would not match what is sent.
marked(Predicate, Version, Mark, State) :-
    (   predicate_version(Predicate, Version)
    ->  State = copy(Mark)
    ;   State = copy(none)
    ).
