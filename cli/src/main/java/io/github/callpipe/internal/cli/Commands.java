package io.github.callpipe.internal.cli;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.github.callpipe.internal.Problem;
import io.github.callpipe.internal.Words;
import io.github.callpipe.internal.config.Key;
import io.github.callpipe.internal.config.Settings;
import io.github.callpipe.internal.connect.Secrets;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Model.ArgGroupSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Model.PositionalParamSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.UnmatchedArgumentException;

/** Reads the command line, and prints the help. */
final class Commands {
    private static final int HELP_WIDTH = 110;

    private Commands() {}

    /** @return null if the help or the version was asked for, and has been printed */
    static @Nullable Request parse(String[] arguments, Terminal terminal) {
        String first = arguments.length == 0 ? "" : arguments[0];
        if (first.equals("--version") || first.equals("-V")) {
            terminal.print("callpipe "
                    + requireNonNullElse(Commands.class.getPackage().getImplementationVersion(), "(unpackaged)")
                    + "\n");
            return null;
        }
        if (first.equals("--help") || first.equals("-h") || first.equals("help")) {
            terminal.print(arguments.length > 1 ? help(verb(arguments[1])) : overview());
            return null;
        }
        if (first.isEmpty()) {
            throw Problem.refused("Which command?\n\n" + overview().stripTrailing());
        }
        Verb verb = verb(first);
        ParseResult parsed;
        try {
            parsed = commandLine(verb, false).parseArgs(Arrays.copyOfRange(arguments, 1, arguments.length));
        } catch (ParameterException e) {
            throw Problem.refused(complaint(e, verb) + "\n`callpipe " + verb.word() + " --help` shows the flags.");
        }
        if (parsed.isUsageHelpRequested()) {
            terminal.print(help(verb));
            return null;
        }
        return request(verb, parsed);
    }

    private static Verb verb(String word) {
        List<Verb> verbs = List.of(Verb.values());
        return verbs.stream()
                .filter(verb -> verb.word().equals(word))
                .findFirst()
                .orElseThrow(() -> Problem.refused((word.startsWith("-")
                                ? "The command comes first, before " + word.replaceFirst("(?s)=.*", "") + "."
                                : "There is no command " + Words.quoted(Secrets.hide(word)) + ".")
                        + Words.nearest(word, verbs, Verb::word).stream()
                                .limit(1)
                                .map(verb -> " Did you mean " + verb.word() + "?")
                                .collect(joining())
                        + " The commands are " + verbs.stream().map(Verb::word).collect(joining(", ")) + "."));
    }

    private static String complaint(ParameterException error, Verb verb) {
        if (error instanceof UnmatchedArgumentException unmatched && unmatched.isUnknownOption()) {
            // Only the flag is shown: what follows it might be a password.
            String flag = unmatched.getUnmatched().get(0).replaceFirst("(?s)=.*", "");
            List<Key> near = Words.nearest(
                    flag.replaceFirst("^-+", ""),
                    Stream.of(Key.values()).filter(verb::takes).toList(),
                    Key::word);
            return verb.word() + " has no flag " + flag + "."
                    + (near.isEmpty() ? "" : " Did you mean " + near.get(0).flag() + "?");
        }
        return Secrets.hide(String.valueOf(error.getMessage()));
    }

    private static Request request(Verb verb, ParseResult parsed) {
        Settings settings = new Settings();
        for (Key key : Key.values()) {
            OptionSpec option = parsed.matchedOption(key.flag());
            if (option != null) {
                (key.form() == Key.Form.SWITCH
                                ? List.of(String.valueOf(option.<Boolean>getValue()))
                                : option.originalStringValues())
                        .forEach(text -> settings.add(key, text));
            }
        }
        Set<String> switches =
                parsed.matchedOptions().stream().map(OptionSpec::longestName).collect(Collectors.toSet());
        return new Request(verb, parsed.matchedPositionalValue(0, ""), settings, switches);
    }

    /** @param grouped whether to put the flags under headings, which only the help needs */
    private static CommandLine commandLine(Verb verb, boolean grouped) {
        CommandSpec spec = CommandSpec.create().name("callpipe " + verb.word());
        if (!verb.operand.isEmpty()) {
            spec.addPositional(PositionalParamSpec.builder()
                    .index("0")
                    .paramLabel(verb.operand)
                    .arity(verb.needsOperand ? "1" : "0..1")
                    .required(verb.needsOperand)
                    .type(String.class)
                    .hidden(grouped)
                    .build());
        }
        verb.switches()
                .forEach((flag, help) -> spec.addOption(OptionSpec.builder(flag)
                        .type(boolean.class)
                        .description(help)
                        .build()));
        spec.addOption(OptionSpec.builder("--debug")
                .type(boolean.class)
                .description("Shows stack traces.")
                .build());
        spec.addOption(OptionSpec.builder("-h", "--help")
                .usageHelp(true)
                .description("Shows this help.")
                .build());
        for (Key.Group group : Key.Group.values()) {
            List<OptionSpec> options = Stream.of(Key.values())
                    .filter(key -> key.group() == group && verb.takes(key))
                    .map(Commands::option)
                    .toList();
            if (!grouped) {
                options.forEach(spec::addOption);
            } else if (!options.isEmpty()) {
                String heading =
                        group.name().charAt(0) + Words.lower(group.name().substring(1));
                ArgGroupSpec.Builder section = ArgGroupSpec.builder()
                        .validate(false)
                        .order(List.of(Key.Group.values()).indexOf(group))
                        .heading("%n" + heading + ":%n");
                options.forEach(section::addArg);
                spec.addArgGroup(section.build());
            }
        }
        // Users' text stays text: neither @file nor ${name} is expanded.
        return new CommandLine(spec).setExpandAtFiles(false).setInterpolateVariables(false);
    }

    private static OptionSpec option(Key key) {
        OptionSpec.Builder option = OptionSpec.builder(key.flag()).description(key.help());
        if (key.form() == Key.Form.SWITCH) {
            return option.type(boolean.class).build();
        }
        return option.paramLabel(key.label())
                .arity("1")
                .type(key.form().repeats() ? String[].class : String.class)
                .build();
    }

    private static String help(Verb verb) {
        CommandLine command = commandLine(verb, true)
                .setSeparator(" ")
                .setUsageHelpWidth(HELP_WIDTH)
                .setUsageHelpLongOptionsMaxWidth(32);
        command.getCommandSpec()
                .usageMessage()
                .customSynopsis("callpipe " + synopsis(verb) + " [FLAG]...")
                .description("", verb.help, "", "Examples:", verb.examples.indent(2))
                .sortOptions(false);
        return command.getUsageMessage(CommandLine.Help.Ansi.OFF);
    }

    private static String synopsis(Verb verb) {
        return (verb.word() + " "
                        + (verb.needsOperand || verb.operand.isEmpty() ? verb.operand : "[" + verb.operand + "]"))
                .strip();
    }

    private static String overview() {
        return "Callpipe calls a stored procedure or function for every row, and gives the rows back with the results.\n\nCommands:\n"
                + Stream.of(Verb.values())
                        .map(verb -> String.format("  %-18s%s\n", synopsis(verb), verb.help))
                        .collect(joining())
                + "\nExamples:\n"
                + Stream.of(Verb.values())
                        .map(verb -> "  " + verb.examples.lines().findFirst().orElseThrow() + "\n")
                        .collect(joining())
                + "\n`callpipe COMMAND --help` shows a command's flags, and `callpipe --version` the version.\n"
                + "Exit codes: 0 done, 1 failed, 2 refused before anything ran, 3 done with rejects, 130 stopped.\n";
    }
}
