package io.github.callpipe.internal.connection;

import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.Setting;
import io.github.callpipe.internal.message.Words;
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
public final class DriverLoader {
    private final ClassLoader loader;

    private final @Nullable Driver userDriver;

    public DriverLoader(Driver userDriver) {
        this.loader = DriverLoader.class.getClassLoader();
        this.userDriver = userDriver;
    }

    public DriverLoader(List<Path> jars) {
        this.userDriver = null;
        ClassLoader own = DriverLoader.class.getClassLoader();
        this.loader = jars.isEmpty()
                ? own
                : new URLClassLoader(jars.stream().map(DriverLoader::toJarUrl).toArray(URL[]::new), own);
    }

    private static URL toJarUrl(Path jar) {
        try (ZipFile archive = new ZipFile(jar.toFile())) {
            return Path.of(archive.getName()).toUri().toURL();
        } catch (IOException e) {
            throw JobErrors.refused("Cannot read the driver " + jar + ": " + Words.messageOf(e) + ".");
        }
    }

    Driver find(DatabaseAddress databaseAddress) throws SQLException {
        if (userDriver != null) {
            JobErrors.require(
                    userDriver.acceptsURL(databaseAddress.url()),
                    "The driver " + userDriver.getClass().getName() + " does not take the URL " + databaseAddress
                            + ".");
            return userDriver;
        }
        Driver named = loadByClassName(databaseAddress.dialect().connections().driverClass());
        return named != null && named.acceptsURL(databaseAddress.url()) ? named : searchAllDrivers(databaseAddress);
    }

    private @Nullable Driver loadByClassName(@Nullable String name) {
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
    private Driver searchAllDrivers(DatabaseAddress databaseAddress) throws SQLException {
        String scheme = databaseAddress.url().replaceFirst("(?s)^jdbc:([^:]*):.*", "$1");
        // Initialising a driver takes time, so drivers whose class name contains the scheme are tried first.
        Predicate<ServiceLoader.Provider<Driver>> likely =
                driver -> driver.type().getName().contains("." + scheme);
        boolean present = false;
        try {
            for (ServiceLoader.Provider<Driver> provider : ServiceLoader.load(Driver.class, loader).stream()
                    .sorted(Comparator.comparing(likely.negate()::test))
                    .toList()) {
                Driver driver = provider.get();
                if (driver.acceptsURL(databaseAddress.url())) {
                    return driver;
                }
                present |= likely.test(provider);
            }
        } catch (ServiceConfigurationError | LinkageError e) {
            throw JobErrors.refused("Cannot load a driver: " + Words.messageOf(e)
                    + ". Check that its jar suits this Java, and has the jars that it needs.");
        }
        String artifact = databaseAddress.dialect().connections().driverArtifact(scheme);
        throw present
                ? JobErrors.refused("The driver does not take the URL " + databaseAddress
                        + ". Check its form: scheme://user@host:port/db?option=value")
                : JobErrors.refused(
                        "There is no driver for jdbc:" + scheme + ": URLs. Get "
                                + (artifact == null ? "that database's JDBC driver" : artifact + " from Maven Central")
                                + ".",
                        Setting.DRIVER_JAR.set("load it"));
    }
}
