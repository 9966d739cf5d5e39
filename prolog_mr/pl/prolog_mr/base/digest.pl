:- module(prolog_mr_digest,
          [ file_digest/2,              % +Path, -Digest
            remembered_digest/2         % +Path, -Digest
          ]).
:- use_module(library(hash_stream), [open_hash_stream/3, stream_hash/2]).

/** <module> The digest of a file
*/

%!  file_digest(+Path:atom, -Digest:atom) is det.

file_digest(Path, Digest) :-
    setup_call_cleanup(
        ( open(Path, read, File, [type(binary)]), open_hash_stream(File, In, [algorithm(sha1)]) ),
        ( drain(In), stream_hash(In, Digest0) ),
        close(In)),
    Digest = Digest0.

%!  remembered_digest(+Path:atom, ?Digest:atom) is semidet.
%
%   As file_digest/2, but reads the file again only if its size or time has changed.

:- dynamic remembered/3.                % Path, Size-Time, Digest

remembered_digest(Path, Digest) :-
    size_file(Path, Size),
    time_file(Path, Time),
    with_mutex(prolog_mr_digest,
               (   remembered(Path, Size-Time, Known)
               ->  true
               ;   file_digest(Path, Known),
                   retractall(remembered(Path, _, _)),
                   assertz(remembered(Path, Size-Time, Known))
               )),
    Digest = Known.

drain(In) :-
    repeat,
    read_string(In, 65536, Block),
    Block == "",
    !.
