:- module(prolog_mr_children,
          [ make_child/2,               % +Fields, -Child
            set_child_fields/3,         % +Fields, +Child0, -Child
            child_data/3                % ?Field, +Child, -Value
          ]).
:- use_module(library(record), [(record)/1, op(_, _, record)]).

/** <module> What a refinement operator hands to the general search

  - clause, length: the clause, and its length as `clauselength` counts.
  - pos, neg: it covers at most these examples, and exactly these if `cover` is
    `known`.
  - complete: `true` if its body supplies the head's outputs.
  - refinable: `true` if it joins the open list.
  - criteria: those by which it is judged, or `usual` for the search's.
  - form: what the operator needs to refine it.
  - original: the clause that its own children extend, or `same`.
*/

:- record child(clause, length, pos, neg, cover = unknown, complete = true, refinable = true,
                criteria = usual, form, original = same).
