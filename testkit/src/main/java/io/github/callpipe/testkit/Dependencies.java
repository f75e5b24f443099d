package io.github.callpipe.testkit;

import java.io.File;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Jars and folders of classes. */
public record Dependencies(List<Path> entries) {
    /** By these SLF4J 2 and 1, Log4j 2 and 1, Commons Logging and the JDK find the library that does the logging. */
    private static final List<String> BINDINGS = List.of(
            "META-INF/services/org.slf4j.spi.SLF4JServiceProvider",
            "org/slf4j/impl/StaticLoggerBinder.class",
            "META-INF/services/org.apache.logging.log4j.spi.Provider",
            "org/apache/log4j/Logger.class",
            "META-INF/services/org.apache.commons.logging.LogFactory",
            "META-INF/services/java.lang.System$LoggerFinder");

    /** What the module under test brings into a user's program: itself, and what its build has listed. */
    public static Dependencies ofUsers() throws IOException {
        Path build = Path.of(System.getProperty("callpipe.build"));
        return of(build.resolve("classes") + File.pathSeparator + Files.readString(build.resolve("runtime-classpath")));
    }

    public static Dependencies of(String classPath) {
        return new Dependencies(Stream.of(classPath.strip().split(File.pathSeparator))
                .map(Path::of)
                .toList());
    }

    /** The entries that would decide how a program logs. */
    public List<Path> loggingBindings() throws IOException {
        List<Path> found = new ArrayList<>();
        for (Path entry : entries) {
            try (URLClassLoader loader =
                    new URLClassLoader(new URL[] {entry.toRealPath().toUri().toURL()}, null)) {
                if (BINDINGS.stream().anyMatch(name -> loader.findResource(name) != null)) {
                    found.add(entry);
                }
            }
        }
        return found;
    }
}
