package io.github.callpipe.internal.connect;

import io.github.callpipe.internal.Problem;
import io.github.callpipe.internal.Words;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.sql.Driver;
import java.sql.SQLException;
import java.util.List;
import java.util.ServiceConfigurationError;
import java.util.ServiceLoader;
import java.util.zip.ZipFile;

/** The JDBC drivers on the class path and in further jars. */
public final class Drivers {
    private final ClassLoader loader;

    public Drivers(List<Path> jars) {
        ClassLoader own = Drivers.class.getClassLoader();
        this.loader = jars.isEmpty()
                ? own
                : new URLClassLoader(jars.stream().map(Drivers::url).toArray(URL[]::new), own);
    }

    private static URL url(Path jar) {
        try (ZipFile archive = new ZipFile(jar.toFile())) {
            return Path.of(archive.getName()).toUri().toURL();
        } catch (IOException e) {
            throw Problem.refused("Cannot read the driver " + jar + ": " + Words.cause(e) + ".");
        }
    }

    Driver find(Address address) throws SQLException {
        try {
            for (Driver driver : ServiceLoader.load(Driver.class, loader)) {
                if (driver.acceptsURL(address.url())) {
                    return driver;
                }
            }
        } catch (ServiceConfigurationError | LinkageError e) {
            throw Problem.refused("Cannot load a driver: " + Words.cause(e)
                    + ". Check that its jar suits this Java, and has the jars that it needs.");
        }
        String scheme = address.url().replaceFirst("(?s)^(jdbc:[^:]*:).*", "$1");
        throw Problem.refused(
                address.dialect().handles("")
                        ? "There is no driver for " + scheme
                                + " URLs. Get that database's JDBC driver, and name its jar with --driver-jar or put it in the folder drivers/."
                        : "The driver does not take the URL " + address
                                + ". Check its form: scheme://user@host:port/db?option=value");
    }
}
