class Autobuild < Formula
  desc "Works through a backlog of tasks with coding agents"
  version "@VERSION@"
  license "MIT"

  depends_on "git"

  # @ARCHIVES@

  def install
    bin.install "autobuild", "autobuild-fleet"
    man1.install "autobuild.1"
    bash_completion.install "completions/autobuild.bash" => "autobuild"
    fish_completion.install "completions/autobuild.fish"
    zsh_completion.install "completions/autobuild.zsh" => "_autobuild"
  end

  test do
    assert_match version.to_s, shell_output("#{bin}/autobuild version")
  end
end
