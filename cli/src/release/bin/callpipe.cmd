@echo off
rem Runs Callpipe. It needs Java 17 or later.
setlocal
set "JAVA=java"
if defined JAVA_HOME set "JAVA=%JAVA_HOME%\bin\java"
"%JAVA%" -XX:+UseSerialGC -Xss4m -Xlog:disable -XX:+DisplayVMOutputToStderr %JAVA_OPTS% "-Dcallpipe.home=%~dp0.." -cp "%~dp0..\lib\*" io.github.callpipe.internal.cli.Main %*
exit /b %ERRORLEVEL%
