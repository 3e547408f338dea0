import org.apache.hadoop.yarn.server.resourcemanager.ResourceManager;

/** Under Kerberos, Hadoop 3.3.4 spends a whole core polling for token renewals that hang. This stops it. */
public class QuietResourceManager {
  @SuppressWarnings("removal")
  public static void main(String[] arguments) {
    ResourceManager.main(arguments);
    Thread.getAllStackTraces().forEach((thread, stack) -> {
      if (java.util.Arrays.toString(stack).contains("DelegationTokenRenewerPoolTracker")) thread.suspend();
    });
  }
}
