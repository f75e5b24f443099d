package io.github.callpipe.internal.cli;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import picocli.AutoComplete;
import picocli.CommandLine;

/** Writes the release's completion script, for bash and zsh. */
public final class ShellCompletionScript {
    private ShellCompletionScript() {}

    /** Writes the script to the file that the first argument names. */
    public static void main(String[] arguments) throws IOException {
        CommandLine all = new CommandLine(CommandLine.Model.CommandSpec.create().name("callpipe"));
        Stream.of(Subcommand.values())
                .forEach(action ->
                        all.addSubcommand(action.commandName(), CommandLineParser.commandLine(action, false)));
        Files.writeString(Path.of(arguments[0]), AutoComplete.bash("callpipe", all));
    }
}
