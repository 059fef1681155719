%% Runs one scenario: erl -noshell -run scenario main SHAPE NAME=NUMBER...
-module(scenario).
-export([main/1]).

main([Shape | Arguments]) ->
    Pairs = [string:split(Argument, "=") || Argument <- Arguments],
    Scenario = maps:from_list([{list_to_atom(Name), list_to_integer(Number)}
                               || [Name, Number] <- Pairs]),
    Module = list_to_atom(Shape),
    Module:run(Scenario),
    halt().
