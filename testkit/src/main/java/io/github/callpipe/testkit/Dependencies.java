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

/** A class path, which consists of jars and class folders. */
public record Dependencies(List<Path> entries) {
    /**
     * SLF4J 2 and 1, Log4j 2 and 1, Commons Logging and the JDK use these resources to find their logging
     * implementation.
     */
    private static final List<String> LOGGING_BINDING_RESOURCES = List.of(
            "META-INF/services/org.slf4j.spi.SLF4JServiceProvider",
            "org/slf4j/impl/StaticLoggerBinder.class",
            "META-INF/services/org.apache.logging.log4j.spi.Provider",
            "org/apache/log4j/Logger.class",
            "META-INF/services/org.apache.commons.logging.LogFactory",
            "META-INF/services/java.lang.System$LoggerFinder");

    /**
     * Returns what the module under test adds to a user's class path: the module itself, and the runtime dependencies
     * that its build listed.
     */
    public static Dependencies ofUsers() throws IOException {
        Path build = Path.of(System.getProperty("callpipe.build"));
        return of(build.resolve("classes") + File.pathSeparator + Files.readString(build.resolve("runtime-classpath")));
    }

    public static Dependencies of(String classPath) {
        return new Dependencies(Stream.of(classPath.strip().split(File.pathSeparator))
                .map(Path::of)
                .toList());
    }

    /** Returns the entries that would determine how a program logs. */
    public List<Path> loggingBindings() throws IOException {
        List<Path> found = new ArrayList<>();
        for (Path entry : entries) {
            try (URLClassLoader loader =
                    new URLClassLoader(new URL[] {entry.toRealPath().toUri().toURL()}, null)) {
                if (LOGGING_BINDING_RESOURCES.stream().anyMatch(name -> loader.findResource(name) != null)) {
                    found.add(entry);
                }
            }
        }
        return found;
    }
}
