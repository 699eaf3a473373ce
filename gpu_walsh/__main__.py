from gpu_walsh.command.main import main

if __name__ == "__main__":
    main()
