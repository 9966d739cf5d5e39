:- module(prolog_mr_pipe,
          [ prepare_pipe/1,             % +Stream
            write_message/2,            % +Stream, +Bytes
            read_message/2              % +Stream, -Term
          ]).
:- use_module(wire, [unpack/2]).

/** <module> Terms on the pipes between `swipl` and its companion
*/

%!  prepare_pipe(+Stream) is det.

prepare_pipe(Stream) :-
    set_stream(Stream, type(binary)),
    set_stream(Stream, record_position(false)),
    set_stream(Stream, buffer_size(65536)),
    set_stream(Stream, close_on_exec(true)).

%!  write_message(+Stream, +Bytes:string) is det.
%
%   Bytes come from pack/2. If the other end has gone they are dropped:
%   whoever reads from there finds that out.

write_message(Stream, Bytes) :-
    sig_atomic(catch(( fast_write(Stream, Bytes), flush_output(Stream) ), error(_, _), true)).

%!  read_message(+Stream, -Term) is semidet.
%
%   Fails if the other end has gone, even in the middle of a message.

read_message(Stream, Term) :-
    catch(fast_read(Stream, Bytes), error(_, _), fail),
    string(Bytes),
    unpack(Bytes, Term).
