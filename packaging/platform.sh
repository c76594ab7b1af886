# Sets platform to this machine's, as the archives name it.
case $(uname -sm) in
"Linux x86_64") platform=linux_amd64 ;;
"Linux aarch64" | "Linux arm64") platform=linux_arm64 ;;
"Darwin x86_64") platform=darwin_amd64 ;;
"Darwin arm64") platform=darwin_arm64 ;;
*) die "there is no build for $(uname -sm), only for Linux and macOS on amd64 and arm64" ;;
esac
