:- module(prolog_mr_progress,
          [ with_progress/3,            % +Label, -Bar, :Goal
            progress_only_while/1,      % :Condition
            progress/4                  % +Bar, +Done, +Total, +Note
          ]).

:- meta_predicate
    with_progress(+, -, 0),
    progress_only_while(0).

/** <module> A progress bar on standard error

It shows on a terminal only, after a second, and leaves nothing behind.
*/

%!  with_progress(+Label:text, -Bar, :Goal) is semidet.
%
%   Runs Goal once. Only the outermost Bar of a thread is ever drawn, and
%   none if Label is `none`.

with_progress(Label, Bar, Goal) :-
    (   \+ nb_current(prolog_mr_bar, true),
        \+ current_prolog_flag(prolog_mr_in_place, true),
        stream_property(user_error, tty(true))
    ->  get_time(Now),
        Due is Now + 1,
        Bar = bar(Label, Now, Due, false),
        b_setval(prolog_mr_bar, true),
        call_cleanup(once(Goal), erase_bar(Bar)),
        b_setval(prolog_mr_bar, false)
    ;   Bar = bar(none, _, _, _),
        once(Goal)
    ).

erase_bar(bar(_, _, _, Drawn)) :-
    (   Drawn == true
    ->  show('', [])
    ;   true
    ).

%!  progress_only_while(:Condition) is det.
%
%   For a thread in the background: its bars are drawn only while Condition holds.

progress_only_while(Condition) :-
    nb_setval(prolog_mr_bar_condition, Condition).

%!  progress(+Bar, +Done:number, +Total:number, +Note:text) is det.
%
%   Cheap enough to call at every step: it draws ten times a second.

progress(Bar, Done, Total, Note) :-
    Bar = bar(Label, Start, Due, _),
    (   Label \== none,
        get_time(Now),
        Now >= Due,
        forall(nb_current(prolog_mr_bar_condition, Condition), Condition)
    ->  Next is Now + 0.1,
        nb_setarg(3, Bar, Next),
        nb_setarg(4, Bar, true),
        Fraction is min(1, Done / max(1, Total)),
        Filled is floor(Fraction * 24),
        Empty is 24 - Filled,
        Percent is floor(Fraction * 100),
        Seconds is round(Now - Start),
        show('~w [~*c~*c] ~d%  ~w  ~d s',
             [Label, Filled, 0'#, Empty, 0'-, Percent, Note, Seconds])
    ;   true
    ).

% With wrapping off, a narrow terminal cuts the line short and can still redraw it.
show(Format, Arguments) :-
    format(user_error, '\r\e[K\e[?7l~@\e[?7h\r', [format(Format, Arguments)]),
    set_stream(user_error, line_position(0)),
    flush_output(user_error).
