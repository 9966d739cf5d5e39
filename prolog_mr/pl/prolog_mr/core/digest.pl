:- module(prolog_mr_digest,
          [ file_digest/2               % +Path, -Digest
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

drain(In) :-
    repeat,
    read_string(In, 65536, Block),
    Block == "",
    !.
