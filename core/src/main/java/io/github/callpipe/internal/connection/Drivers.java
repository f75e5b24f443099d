package io.github.callpipe.internal.connection;

import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Setting;
import io.github.callpipe.internal.shared.Words;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.sql.Driver;
import java.sql.SQLException;
import java.util.Comparator;
import java.util.List;
import java.util.ServiceConfigurationError;
import java.util.ServiceLoader;
import java.util.function.Predicate;
import java.util.zip.ZipFile;
import org.jspecify.annotations.Nullable;

/** Finds JDBC drivers on the class path and in additional jars. */
public final class Drivers {
    private final ClassLoader loader;

    private final @Nullable Driver chosen;

    public Drivers(Driver chosen) {
        this.loader = Drivers.class.getClassLoader();
        this.chosen = chosen;
    }

    public Drivers(List<Path> jars) {
        this.chosen = null;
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
        if (chosen != null) {
            Problem.require(
                    chosen.acceptsURL(address.url()),
                    "The driver " + chosen.getClass().getName() + " does not take the URL " + address + ".");
            return chosen;
        }
        Driver named = named(address.dialect().connections().driverClass());
        return named != null && named.acceptsURL(address.url()) ? named : search(address);
    }

    private @Nullable Driver named(@Nullable String name) {
        try {
            return name == null
                    ? null
                    : Class.forName(name, true, loader)
                            .asSubclass(Driver.class)
                            .getConstructor()
                            .newInstance();
        } catch (ReflectiveOperationException | LinkageError e) {
            // The search through all drivers, which follows, reports the problem.
            return null;
        }
    }

    /** This search is slow: it opens every driver's jar, and verifying a signed jar takes a tenth of a second. */
    private Driver search(Address address) throws SQLException {
        String scheme = address.url().replaceFirst("(?s)^jdbc:([^:]*):.*", "$1");
        // Initialising a driver takes time, so drivers whose class name contains the scheme are tried first.
        Predicate<ServiceLoader.Provider<Driver>> likely =
                driver -> driver.type().getName().contains("." + scheme);
        boolean present = false;
        try {
            for (ServiceLoader.Provider<Driver> provider : ServiceLoader.load(Driver.class, loader).stream()
                    .sorted(Comparator.comparing(likely.negate()::test))
                    .toList()) {
                Driver driver = provider.get();
                if (driver.acceptsURL(address.url())) {
                    return driver;
                }
                present |= likely.test(provider);
            }
        } catch (ServiceConfigurationError | LinkageError e) {
            throw Problem.refused("Cannot load a driver: " + Words.cause(e)
                    + ". Check that its jar suits this Java, and has the jars that it needs.");
        }
        String artifact = address.dialect().connections().artifact(scheme);
        throw present
                ? Problem.refused("The driver does not take the URL " + address
                        + ". Check its form: scheme://user@host:port/db?option=value")
                : Problem.refused(
                        "There is no driver for jdbc:" + scheme + ": URLs. Get "
                                + (artifact == null ? "that database's JDBC driver" : artifact + " from Maven Central")
                                + ".",
                        Setting.DRIVER_JAR.set("load it"));
    }
}
