:- module(prolog_mr_ilp_source,
          [ main_file/2,                % +Stem, -File
            open_text/2,                % +File, -Stream
            module_header/2,            % +File, -Module
            program_syntax/1,           % +Term
            must_be_example/2,          % +Term, +Source
            place/2,                    % +Source, -Place
            throw_at/2,                 % +Source, +Error
            warn_at/2                   % +Source, +Warning
          ]).
:- autoload(library(error), [existence_error/2, must_be/2]).
:- autoload(library(lists), [member/2]).

/** <module> A problem's file while it is being read, and what can be wrong in it

A source is source(_, Stream, File, _). The other arguments are the reader's own.
*/

%!  main_file(+Stem:text, -File:atom) is det.
%
%   File is Stem.b, Stem, Stem.pl, or the only `.b` file in the directory Stem.

main_file(Spec, File) :-
    must_be(text, Spec),
    atom_string(Stem, Spec),
    (   member(Suffix, ['.b', '', '.pl']),
        atom_concat(Stem, Suffix, Path),
        exists_file(Path)
    ->  absolute_file_name(Path, File)
    ;   exists_directory(Stem),
        directory_files(Stem, Names),
        findall(Name, ( member(Name, Names), file_name_extension(_, b, Name) ), [Only])
    ->  absolute_file_name(Only, File, [relative_to(Stem)])
    ;   file_name_extension(Stem, b, Path),
        existence_error(source_sink, Path)
    ).

%!  open_text(+File, -Stream) is det.
%
%   @error ilp(carriage_returns) if lines end in CR alone. Prolog would take a
%          comment to run to the end of the file.

open_text(File, Stream) :-
    open(File, read, Stream, [encoding(utf8), bom(true)]),
    peek_string(Stream, 4000, Start),
    split_string(Start, "\n", "\r", [Line|_]),
    (   sub_string(Line, _, _, _, "\r")
    ->  close(Stream),
        throw(error(ilp(carriage_returns), file(File, 1, -1, 0)))
    ;   true
    ).

%!  module_header(+File, -Module) is semidet.

module_header(File, Module) :-
    setup_call_cleanup(open_text(File, Stream),
                       read_term(Stream, First, [syntax_errors(quiet)]),
                       close(Stream)),
    subsumes_term((:- module(_, _)), First),
    First = (:- module(Module, _)).

%!  program_syntax(+Term) is semidet.
%
%   Term means more in a program than a fact does.

program_syntax((:- _)).
program_syntax((?- _)).
program_syntax((_ :- _)).
program_syntax((_ --> _)).
program_syntax((_ => _)).
program_syntax(_:_).
program_syntax([_|_]).
program_syntax(false).

%!  must_be_example(+Term, +Source) is det.

must_be_example(Term, Source) :-
    (   callable(Term),
        \+ program_syntax(Term)
    ->  true
    ;   throw_at(Source, ilp(not_an_example(Term)))
    ).

%!  place(+Source, -Place) is det.
%!  throw_at(+Source, +Error) is det.
%!  warn_at(+Source, +Warning) is det.
%
%   The place is that of the term just read.

place(source(_, Stream, File, _), file(File, Line, -1, 0)) :-
    (   source_location(File, Line)
    ->  true
    ;   line_count(Stream, Line)
    ).

throw_at(Source, Error) :-
    place(Source, Place),
    throw(error(Error, Place)).

warn_at(Source, Warning) :-
    place(Source, Place),
    print_message(warning, ilp_file(Place, Warning)).

:- multifile prolog:message//1, prolog:error_message//1.

prolog:message(ilp_file(file(File, Line, _, _), Warning)) -->
    (   { source_location(File, Line) }
    ->  []                              % The message system adds it.
    ;   [ '~w:~d: '-[File, Line] ]
    ),
    warning(Warning).
prolog:message(ilp_skipped_term(Error)) -->
    prolog:translate_message(Error),
    [ nl, 'The faulty term is skipped, as in Aleph, which may change the theory.' ].

warning(failed(Goal)) --> [ 'the directive ~q failed'-[Goal] ].
warning(skipped(Goal)) --> [ 'skipped the directive ~q, which cannot run here'-[Goal] ].
warning(built_in(Indicator)) --> [ 'skipped a clause for the built-in ~q'-[Indicator] ].
warning(redefined(Indicator, Earlier)) -->
    [ 'this replaces the clauses of ~q from ~w; declare it multifile to keep both'-
      [Indicator, Earlier] ].

prolog:error_message(ilp(not_an_example(Term))) -->
    [ 'An example must be a fact, but this is ~q'-[Term] ].
prolog:error_message(ilp(carriage_returns)) -->
    [ 'Lines end in a carriage return alone. Save the file with LF or CRLF line ends.' ].
